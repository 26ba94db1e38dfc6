// Each scenario runs under load and is then audited. It asserts what is particular to it, and gives its figures.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openRequest } from '../support/raw-http.js';
import { signedHeaders } from '../support/signing.js';
import { until } from '../support/until.js';
import { endpoints } from './endpoints.js';
import { flood } from './junk.js';
import { rollout } from './rollout.js';
import { shards } from './shards.js';
import { statusesOf, untilMoreAcknowledged } from './steps.js';

const OUT_OF_DISK_SPACE = 14_031;
const ANSWER_WITHIN_MS = 4000;
/** Four convict an event. A busy machine can add some, by taking a lease away just before one. */
const MOST_CRASHES = 8;

async function killAtRandom({ fleet, sender, random, short }) {
  const kills = short ? 4 : 32;
  for (let done = 0; done < kills; done++) {
    await until('two gateways are serving', () => fleet.serving.size >= 2);
    await untilMoreAcknowledged(sender, 10 + random.below(60));
    await random.pick([...fleet.serving]).kill();
  }
  return { kills };
}

/** Causes an outage, and ends it once senders have been refused for longer than a lease. */
async function outage(world, begin, end) {
  const { fleet, sender, leaseMs } = world;
  const refused = () => sender.answers.filter(({ status }) => status === 503).length;
  const before = refused();
  await begin();
  await Promise.all([until('senders get 503', () => refused() > before), sleep(leaseMs * 1.5)]);
  const readiness = () => Promise.all([...fleet.serving].map(({ url }) => fetch(`${url}/readyz`)));
  const allSay = (status) => async () => (await readiness()).every((reply) => reply.status === status);
  await until('no gateway is ready', allSay(503));
  await end();
  const endedAt = Date.now();
  await until('every gateway is ready', allSay(200));
  await untilMoreAcknowledged(sender, 30);
  return { 'healed in s': (Date.now() - endedAt) / 1000, ...answeredInTime(world), refused: refused() };
}

function answeredInTime({ fleet, sender }) {
  const slowest = Math.round(sender.answers.reduce((most, { ms }) => Math.max(most, ms), 0));
  assert.deepEqual(fleet.deaths, [], 'a gateway ended');
  assert.deepEqual(
    statusesOf(sender).filter((status) => status !== '503'),
    ['200'],
  );
  assert.ok(slowest < ANSWER_WITHIN_MS, `an answer took ${slowest} ms`);
  return { 'slowest ms': slowest };
}

/** Gateways are killed in an outage and as it ends. Those that replace them start without the database, and are durable. */
async function neverRetried({ fleet, sender, replicaSet, db, folder, random, short }) {
  const sent = (sender.sentOnce = []);
  const untilMoreSent = (count, target = sent.length + count) =>
    until('more are sent', () => sent.length >= target);
  const byDefault = new Set(fleet.serving);
  const killed = new Set();
  const kill = (gateway) => (killed.add(gateway), gateway.kill());
  fleet.options.env.DURABLE = 'true';
  const mongod = await replicaSet.primary();
  for (let round = 0; round < (short ? 1 : 5); round++) {
    await mongod.kill();
    await untilMoreSent(8);
    await Promise.all([...fleet.serving].slice(0, 2).map(kill));
    await fleet.untilWhole();
    await untilMoreSent(short ? 16 : 200);
    await mongod.start();
    await replicaSet.primary();
    await sleep(random.below(1000));
    await kill(random.pick([...fleet.serving]));
    await fleet.untilWhole();
  }
  await sender.stop();
  const isEmpty = () =>
    !readdirSync(join(folder, '.hookkeep/spool')).some((name) => name.includes('.events.'));
  await until('the spool is empty', isEmpty);

  // The audit looks for every event that got an answer. One that a kill left with none may be stored or not.
  const stored = new Set(await db.collection('hookkeep_events').distinct('externalId'));
  for (const { event, gateway, status } of sent) {
    const isAnswered = status === 200 || (status === 503 && byDefault.has(gateway));
    assert.ok(isAnswered || (typeof status !== 'number' && killed.has(gateway)), `a request got ${status}`);
    if (isAnswered || stored.has(event.id)) sender.ledger.set(event.id, event);
  }
  const saved = sent.filter(({ status }) => status === 503).length;
  assert.ok(saved > 0, 'no request got 503');
  const unanswered = sent.filter(({ status }) => typeof status !== 'number').length;
  return { kills: killed.size, 'saved after 503': saved, unanswered };
}

export const SCENARIOS = {
  kill: { run: killAtRandom },

  freeze: {
    async run({ fleet, sender, db, random, short, leaseMs }) {
      const rounds = short ? 1 : 5;
      const lost = () => db.collection('hookkeep_events').countDocuments({ lostLeases: { $gt: 0 } });
      // A process that held nothing when it froze proves nothing, so go on until one did.
      for (let done = 0; done < rounds || (await lost()) === 0; done++) {
        await fleet.freezeDuring(random.pick([...fleet.serving]), () => sleep(leaseMs * 2));
        await untilMoreAcknowledged(sender, 30);
      }
      assert.deepEqual(fleet.deaths, [], 'a gateway ended');
      return { freezes: fleet.freezes.length };
    },
  },

  'rolling-restart': {
    // It allows no 503, so it runs late, when CI's installs no longer take the CPU that it needs to answer in time.
    alone: true,
    async run({ fleet, sender, short }) {
      for (let round = 0; round < (short ? 1 : 3); round++) {
        for (const gateway of Array.from(fleet.serving)) {
          const event = sender.next();
          const headers = { ...signedHeaders(event.body, event), 'content-length': event.body.length };
          const upload = await openRequest(`${gateway.url}/hooks/pay`, headers);
          const exited = gateway.kill('SIGTERM');
          await until('it is stopping', () => gateway.logs.some(({ msg }) => msg === 'stopping'), {
            everyMs: 5,
          });
          fleet.serving.delete(gateway);
          await until('it takes no connections', () =>
            fetch(`${gateway.url}/healthz`).then(
              () => false,
              () => true,
            ),
          );
          upload.socket.write(event.body);
          assert.equal(await upload.status, 200, 'an upload in progress was dropped');
          sender.ledger.set(event.id, event);
          assert.equal(await exited, 0);
          await fleet.untilWhole();
        }
      }
      const causes = fleet.logs.flat().flatMap(({ msg, cause }) => (msg.includes('503') ? cause : []));
      assert.deepEqual(
        statusesOf(sender),
        ['200'],
        `answers were ${statusesOf(sender)}: ${[...new Set(causes)]}`,
      );
      return { restarts: fleet.deaths.length };
    },
  },

  'rolling-deploy': {
    async run({ fleet, sender, short }) {
      const events = short ? 60 : 200;
      const [old, ...replaced] = fleet.serving;
      fleet.options.env.DEPLOYED = 'true';
      for (const gateway of replaced) {
        fleet.serving.delete(gateway);
        assert.equal(await gateway.kill('SIGTERM'), 0);
        await fleet.untilWhole();
      }
      // The audit finds any that the old worker has taken, as it has no handler or destination for them.
      for (let sent = 0; sent < events; sent += 10)
        await Promise.all(Array.from({ length: 10 }, () => sender.deliver(sender.next(), 'grown')));
      const warned = () => old.logs.filter(({ msg }) => msg.startsWith('left a source'));
      await until('the old worker has said that it stands back', () => warned().length > 0);
      assert.deepEqual(
        warned().map(({ source }) => source),
        ['grown'],
      );
      return { 'under the new config': events };
    },
  },

  rollout,

  'mongod-killed': {
    members: 1,
    async run(world) {
      const mongod = await world.replicaSet.primary();
      return outage(
        world,
        () => mongod.kill(),
        () => mongod.start(),
      );
    },
  },

  'never-retried': { members: 1, run: neverRetried },

  failover: {
    members: 3,
    async run(world) {
      const rounds = world.short ? 1 : 3;
      for (let round = 1; round <= rounds; round++) {
        const primary = await world.replicaSet.primary();
        await primary.kill();
        await world.replicaSet.primary();
        await untilMoreAcknowledged(world.sender, 50);
        if (round < rounds) await primary.start();
      }
      return { failovers: rounds, ...answeredInTime(world) };
    },
  },

  silence: { proxied: true, run: (world) => outage(world, world.proxy.silence, world.proxy.restore) },

  'disk-full': {
    members: 1,
    async run(world) {
      const mongod = await world.replicaSet.primary();
      const data = { failCommands: ['insert', 'update', 'findAndModify'], errorCode: OUT_OF_DISK_SPACE };
      const failWrites = (mode) => () => mongod.admin({ configureFailPoint: 'failCommand', mode, data });
      return outage(world, failWrites('alwaysOn'), failWrites('off'));
    },
  },

  endpoints,

  'bad-handlers': {
    async run({ fleet, sender, db }) {
      await sender.deliver(sender.next('kill'));
      await sender.deliver(sender.next('hang'), 'odd');
      await sender.deliver(sender.next('deaf'), 'odd');
      const failed = () => db.collection('hookkeep_events').countDocuments({ state: 'failed' });
      // Each crash costs a lease and a process's start, so each has a time limit of its own.
      while ((await failed()) < 3) {
        const crashes = fleet.deaths.length;
        assert.ok(crashes < MOST_CRASHES, `one event has ended ${crashes} processes`);
        await until(
          'the three have failed',
          async () => fleet.deaths.length > crashes || (await failed()) >= 3,
        );
      }
      return { crashes: fleet.deaths.length };
    },
  },

  junk: {
    // The flood takes the CPU that other scenarios need to answer in time.
    alone: true,
    async run({ fleet, sender, short }) {
      const answers = await flood([...fleet.serving][0], short ? 6000 : 40_000);
      assert.deepEqual(statusesOf(sender), ['200'], 'a genuine request was refused');
      assert.deepEqual(fleet.deaths, [], 'a gateway ended');
      assert.ok(answers[401] && answers[413] && !answers[200], `junk got ${JSON.stringify(answers)}`);
      return answers;
    },
  },

  shards,

  sabotage: {
    run: (world) => killAtRandom({ ...world, short: true }),
    preload: 'answer-early.js',
    mustFind: /missing/,
  },
};
