import { InvalidArgumentError, program } from 'commander';
import fc from 'fast-check';
import { MongoClient } from 'mongodb';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startReplicaSet } from '../support/replica-set.js';
import { SHORT_LIVED } from '../support/spawn.js';
import { until } from '../support/until.js';
import { audit } from './audit.js';
import { Fleet } from './fleet.js';
import { startProxy } from './proxy.js';
import { SCENARIOS } from './scenarios.js';
import { Sender } from './sender.js';
import { startSink } from './sink.js';

const LEASE_MS = 2000;
const REJECT_BYTES = 32 * 2 ** 20;
const MONGOD_ARGS = ['--setParameter', 'enableTestCommands=1', '--wiredTigerCacheSizeGB', '0.5'];

function atLeastOne(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number above 0.');
}

const { short, seed, jobs } = program
  .argument('[scenarios...]', Object.keys(SCENARIOS).join(', '))
  .option('--short', 'fewer rounds of each fault')
  .option('--jobs <number>', 'scenarios at a time', atLeastOne, 1)
  .option('--seed <number>', 'chooses the events and the victims', Number, 1)
  .parse()
  .opts();

const scratch = mkdtempSync(join(tmpdir(), 'hookkeep-faults-'));
process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));

function seededRandom() {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 100_003 });
  let next = 0;
  const below = (limit) => numbers[next++ % numbers.length] % limit;
  return { below, pick: (items) => items[below(items.length)] };
}

let shared;
/** A scenario that harms the database says how many members its own needs. The others share one. */
const replicaSetFor = (folder, members) =>
  members
    ? startReplicaSet(folder, members, MONGOD_ARGS)
    : (shared ??= startReplicaSet(scratch, 1, MONGOD_ARGS));

async function buildWorld(name, { members, startDatabase, proxied, preload }) {
  const random = seededRandom();
  const folder = mkdtempSync(join(scratch, 'run-'));
  const replicaSet = await (startDatabase?.(folder) ?? replicaSetFor(folder, members));
  const proxy = proxied && (await startProxy((await replicaSet.primary()).port));
  const sink = await startSink(random);
  const env = {
    MONGODB_URI: proxy
      ? `mongodb://127.0.0.1:${proxy.port}/${name}?directConnection=true`
      : replicaSet.uri(name),
    DESTINATION_URL: sink.url,
    DESTINATION_SECRET: sink.secret,
    LEASE_MS,
    REJECT_BYTES,
  };
  const nodeArgs = [
    ...(short ? SHORT_LIVED : []),
    ...(preload ? ['--import', new URL(preload, import.meta.url).href] : []),
  ];
  const fleet = new Fleet({ cwd: folder, env, nodeArgs });
  const db = new MongoClient(replicaSet.uri(name)).db();
  const sender = new Sender(fleet, random);
  const limits = { leaseMs: LEASE_MS, rejectBytes: REJECT_BYTES };
  return { ...limits, short, random, folder, replicaSet, proxy, sink, fleet, db, sender };
}

async function play(scenario, world) {
  const { fleet, sender, db } = world;
  const { skipped, cli, env } = (await scenario.setUp?.(world)) ?? {};
  if (skipped) return { problems: [], figures: {}, skipped };
  Object.assign(fleet.options, { cli, env: { ...fleet.options.env, ...env } });
  await fleet.start();
  sender.start();
  await until('events are flowing', () => sender.ledger.size >= 40);
  const figures = await scenario.run(world);
  await sender.stop();

  const unfinished = { state: { $in: ['pending', 'running'] } };
  const isDone = async (name) => !(await db.collection(`hookkeep_${name}`).findOne(unfinished));
  await until('the queues are empty', async () => (await isDone('events')) && isDone('deliveries'), {
    limitMs: 150_000,
  });
  await fleet.stop();
  const audited = await audit(world);
  return { problems: audited.problems, figures: { ...audited.figures, ...figures } };
}

async function passes(name, scenario) {
  const startedAt = Date.now();
  const world = await buildWorld(name, scenario);
  const { problems, figures, skipped } = await play(scenario, world).catch((error) => ({
    problems: [
      world.fleet.failedStart?.message ??
        [error, error.cause].flatMap((one) => one?.message ?? []).join(': '),
    ],
    figures: {},
  }));
  await world.fleet.stop();
  await world.db.client.close();
  await Promise.all([world.sink, world.proxy].map((part) => part?.stop()));
  if (scenario.members ?? scenario.startDatabase) await world.replicaSet.stop();
  if (skipped) {
    console.log(`SKIPPED ${name}: ${skipped}`);
    return true;
  }

  const passed = scenario.mustFind
    ? problems.some((text) => scenario.mustFind.test(text))
    : problems.length === 0;
  const summary = Object.entries(figures).map(([label, value]) => `${label}: ${value}`);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  console.log(`${passed ? 'ok    ' : 'FAILED'} ${name} (${seconds} s)  ${summary.join(', ')}`);
  for (const problem of problems)
    console.log(`         ${passed ? 'found, as it should be: ' : ''}${problem}`);
  if (!passed) {
    const entries = world.fleet.logs.flat().sort((a, b) => a.time - b.time);
    writeFileSync(join(scratch, `${name}.log`), entries.map((entry) => JSON.stringify(entry)).join('\n'));
  }
  return passed;
}

const names = program.args.length > 0 ? program.args : Object.keys(SCENARIOS);
for (const name of names) if (!SCENARIOS[name]) program.error(`There is no scenario named ${name}.`);

let failed = false;
async function playAll(chosen, atOnce) {
  const waiting = chosen.values();
  async function takeTurns() {
    for (const name of waiting) if (!(await passes(name, SCENARIOS[name]))) failed = true;
  }
  await Promise.all(Array.from({ length: atOnce }, takeTurns));
}

const alone = names.filter((name) => SCENARIOS[name].alone);
const others = names.filter((name) => !alone.includes(name));
await playAll(others, jobs);
await playAll(alone, 1);
await shared?.then((replicaSet) => replicaSet.stop());
if (failed) console.log(`\nSeed ${seed}. The databases, journals and logs are in ${scratch}.`);
else rmSync(scratch, { recursive: true });
process.exit(failed ? 1 : 0);
