import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PermanentError } from '../../src/index.js';
import { checkAlerts } from '../../src/monitoring/alerts/schedule.js';
import { SECRET } from '../support/gateway.js';
import { makeProject, startProcess } from '../support/process.js';
import { seedEvents } from '../support/operating.js';
import { startPay } from '../support/pay.js';
import { cliFor } from '../support/cli.js';

const release = (version) => `
  import { hmac } from 'hookkeep/providers';
  const handle = (event, { log, replay }) => log.info({ handled: event.externalId, replay }, '${version}');
  export default { sources: { pay: hmac({ secrets: ['${SECRET}'], handlers: { '*': handle } }) } };`;

const replayOne = ({ admin }, { _id }) => admin(`/api/events/${_id}/replay`, { method: 'POST' });

test('"I shipped a bad handler at 14:00"', async () => {
  const folder = makeProject(release('bad'));
  const bad = await startProcess(folder);
  await bad.send('pay', {}, { id: 'before', type: 'invoice.paid' });
  const shippedAt = new Date().toISOString();
  for (let n = 0; n < 5; n++) await bad.send('pay', {}, { id: `hit${n}`, type: 'invoice.paid' });
  await bad.send('pay', {}, { id: 'other-type', type: 'customer.created' });
  await expect.poll(() => bad.count({ state: 'processed' })).toBe(7);

  const cli = cliFor(bad);
  await cli.ok('pause pay');
  const pausedAt = new Date().toISOString();
  expect((await bad.send('pay', {}, { id: 'meanwhile', type: 'invoice.paid' })).status).toBe(200);
  await bad.kill('SIGTERM');
  writeFileSync(join(folder, 'hookkeep.config.js'), release('good'));
  const good = await startProcess(folder, { uri: bad.uri });
  expect(await cli.ok('status')).toMatch(
    /pay is paused: hookkeep resume pay.*pay \(paused\) +8 +0 +1 +0 +7/s,
  );
  await cli.ok('resume pay');

  const replay = `replay --source pay --type invoice.* --state processed,failed --since ${shippedAt} --until ${pausedAt} --rate 10`;
  const unconfirmed = await cli(replay);
  expect(unconfirmed).toMatchObject({ code: 1, stderr: expect.stringMatching(/To replay: 5 .*Add --yes/s) });
  expect(await good.count({ replay: true })).toBe(0);
  const startedAt = Date.now();
  expect(await cli(`${replay} --yes --wait`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Queued 5 events'),
    stderr: expect.stringContaining('5 of 5 handled'),
  });

  const runs = () => good.logs.filter(({ msg }) => msg === 'good');
  await expect
    .poll(() =>
      runs()
        .map(({ handled, replay: again }) => `${handled} ${again}`)
        .sort(),
    )
    .toEqual([...[0, 1, 2, 3, 4].map((n) => `hit${n} true`), 'meanwhile false']);
  expect(runs().find(({ handled }) => handled === 'hit4').time - startedAt).toBeGreaterThanOrEqual(400);
});

test('--wait ends after one attempt each, and counts only what was replayed', async () => {
  const handle = ({ externalId }) => {
    if (externalId !== 'fine') throw new (externalId === 'flaky' ? Error : PermanentError)('down');
  };
  const gateway = await startPay({ handlers: { '*': handle }, retry: ['1h'] });
  for (const id of ['fine', 'flaky', 'hopeless']) await gateway.send('pay', {}, { id });
  await expect.poll(() => gateway.count({ 'attempts.0': { $exists: true } })).toBe(3);

  const cli = cliFor(gateway);
  await cli.ok('replay --state processed --yes --wait');
  expect(await cli('replay --state pending --yes --wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('0 failed events and 1 waiting for a retry'),
  });
  expect(await cli('replay --external-id hopeless --yes --wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 failed event and 0 waiting'),
  });
});

test('a replay resumes at the handler that failed, with the whole retry schedule', async () => {
  const calls = [];
  let broken = true;
  const handlers = {
    'test.*': (_event, { attempt, replay }) => void calls.push(`first ${attempt} ${replay}`),
    '*'() {
      if (broken) throw new Error('broken');
    },
  };
  const gateway = await startPay({ handlers, retry: [1] });
  await gateway.send('pay');
  await expect.poll(() => gateway.count({ state: 'failed' })).toBe(1);
  const [event] = await gateway.events();

  const cli = cliFor(gateway);
  expect(await cli(`replay ${event._id} --wait`)).toMatchObject({
    code: 1,
    // Its retry is due at once, so either can be so when the first attempt is seen to have ended.
    stderr: expect.stringMatching(/1 failed event|1 waiting for a retry/),
  });
  await expect.poll(() => gateway.count({ state: 'failed' })).toBe(1);
  broken = false;
  expect((await gateway.admin('/api/events/replay', { body: { source: 'pay' } })).body).toMatchObject({
    replayed: 1,
  });
  await expect.poll(() => gateway.count({ state: 'processed' })).toBe(1);

  expect(calls).toEqual(['first 1 false']);
  const { attempts } = (await gateway.admin(`/api/events/${event._id}`)).body;
  expect(attempts.map(({ number, outcome }) => `${number} ${outcome}`).join()).toBe(
    '1 error,2 error,1 error,2 error,1 succeeded',
  );
});

test('an event that waits for a retry can be replayed; one that has not run, or has no body, cannot', async () => {
  const gateway = await startPay({}, {}, { role: 'intake' });
  const later = new Date(Date.now() + 3_600_000);
  const kinds = [
    { state: 'pending', failures: 1, dueAt: later },
    { state: 'pending', dueAt: later },
    { state: 'running' },
    { state: 'ignored' },
    { state: 'expired' },
    { source: 'removed' },
  ];
  const events = await seedEvents(gateway, kinds.length, (n) => kinds[n]);
  await gateway.collection('events').updateOne({ state: 'ignored' }, { $unset: { body: '' } });

  const all = { source: 'pay', state: 'pending,processed,ignored,failed', dryRun: true };
  expect((await gateway.admin('/api/events/replay', { body: all })).body).toEqual({
    matched: 1,
    replayed: 0,
    handlers: [],
    plan: expect.any(String),
  });
  const statuses = [];
  for (const event of events) statuses.push((await replayOne(gateway, event)).status);
  expect(statuses).toEqual([200, 409, 409, 409, 404, 409]);
  expect(await gateway.count({ replay: true, dueAt: { $lt: later } })).toBe(1);
});

test('a bulk replay reaches every match once, oldest first, with due times spread by the rate', async () => {
  const gateway = await startPay({}, {}, { role: 'intake' });
  await seedEvents(gateway, 12_500, (n) => ({ state: 'failed', type: n % 5 ? 'other' : 'wanted' }));
  const { code, stdout, stderr } = await cliFor(gateway)('replay --type wanted --rate 2 --yes --json');
  expect([code, JSON.parse(stdout).replayed]).toEqual([0, 2500]);
  expect(stderr).toMatch(
    /2,500 failed events of pay, at 2 a second \(about 20m 50s\).*1,000 of 2,500.*2,500 of 2,500/s,
  );

  const queued = await gateway.events({ state: 'pending' });
  expect(new Set(queued.map(({ type }) => type))).toEqual(new Set(['wanted']));
  expect(new Set(queued.slice(1).map(({ dueAt }, at) => dueAt - queued[at].dueAt))).toEqual(new Set([500]));
});

test('events that fail again during a bulk replay are not replayed twice', async () => {
  let calls = 0;
  const fail = () => {
    calls++;
    throw new PermanentError('no');
  };
  const gateway = await startPay({ handlers: { '*': fail } });
  await seedEvents(gateway, 1200, () => ({ state: 'failed' }));
  expect((await gateway.admin('/api/events/replay', { body: { source: 'pay' } })).body.replayed).toBe(1200);
  await expect.poll(() => gateway.count({ state: 'failed', replay: true })).toBe(1200);
  expect(calls).toBe(1200);
});

test('failed events that are dismissed end their alert, keep their attempts and can still be replayed', async () => {
  const handle = (_event, { replay }) => {
    if (!replay) throw new PermanentError('no such order');
  };
  const gateway = await startPay({ handlers: { '*': handle } });
  const cli = cliFor(gateway);
  for (const type of ['junk', 'junk', 'order.paid']) await gateway.send('pay', {}, { type });
  await expect.poll(() => gateway.count({ state: 'failed' })).toBe(3);
  const firing = async () => {
    await checkAlerts(gateway.runtime);
    return (await gateway.admin('/api/alerts?status=firing')).body.items;
  };

  expect(await cli.json('dismiss --source pay --type junk --yes')).toEqual({ matched: 2, dismissed: 2 });
  expect(await firing()).toMatchObject([{ kind: 'events_failed' }]);
  const [last] = await gateway.events({ state: 'failed' });
  await cli.ok(`dismiss ${last._id}`);
  await expect.poll(firing).toEqual([]);
  expect(await gateway.count({ state: 'ignored', 'attempts.error': 'no such order' })).toBe(3);

  await replayOne(gateway, last);
  await expect.poll(() => gateway.count({ state: 'processed' })).toBe(1);
  expect((await gateway.admin(`/api/events/${last._id}/dismiss`, { method: 'POST' })).status).toBe(409);
});
