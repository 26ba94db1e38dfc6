import { expect, test } from 'vitest';
import { outcomesOf } from '../support/pay.js';
import { letGo, logged, makeProject, runCli, startProcess, untilLogged } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';
import { freshDatabase } from '../support/gateway.js';

const CONFIG = `
import { hmac } from 'hookkeep/providers';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { threadId } from 'node:worker_threads';

const handlers = {
  quick: (event, { log }) => log.info({ threadId }, 'quick'),
  spin(event, { log }) {
    log.info('spinning');
    for (;;);
  },
  async spinLater(event, { log }) {
    await sleep(1);
    for (;;);
  },
  compute(event, { log }) {
    log.info('computing');
    while (!existsSync('go'));
  },
  async wait(event, { log }) {
    log.info('waiting');
    while (!existsSync('go')) await sleep(20);
  },
  async deaf(event, { log }) {
    for (;; await sleep(50)) log.info({ threadId }, 'deaf');
  },
  brief: () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400),
  crash: () => new Promise(() => setTimeout(() => { if (!existsSync('go')) throw new Error('from a timer'); })),
};
const options = { secrets: ['test-secret'], resource: 'record', retry: [], handlers };
const forward = process.env.CRM ? ['crm'] : [];
export default {
  leaseTime: process.env.LEASE,
  destinations: process.env.CRM ? { crm: { url: process.env.CRM, secrets: ['whsec_' + 'A'.repeat(32)] } } : {},
  sources: {
    pay: hmac({ ...options, forward: process.env.DEPLOYED ? forward : [] }),
    [process.env.DEPLOYED ? 'newer' : 'older']: hmac({ ...options, forward }),
    hasty: hmac({ ...options, timeout: 100 }),
    sieve: hmac({ ...options, filter: () => handlers.brief() ?? true }),
    grown: hmac({ secrets: ['test-secret'], handlers: process.env.DEPLOYED ? handlers : {} }),
    [process.env.DEPLOYED ? 'second' : 'first']: hmac({ ...options, timeout: 100 }),
  },
};`;

const start = (LEASE = '8s') => startProcess(makeProject(CONFIG), { env: { LEASE } });

async function untilEnded(gateway, type, state) {
  await expect.poll(() => gateway.count({ type, state }), { timeout: 80_000 }).toBe(1);
  return (await gateway.events({ type }))[0];
}

test('intake answers while a handler computes, and SIGTERM ends one that never yields', async () => {
  const gateway = await start('5m');
  await gateway.send('pay', {}, { type: 'compute' });
  await untilLogged(gateway, 'computing');
  expect((await gateway.send('pay', {}, { type: 'quick' })).status).toBe(200);
  letGo(gateway);
  await untilEnded(gateway, 'quick', 'processed');
  expect(outcomesOf(await untilEnded(gateway, 'compute', 'processed'))).toEqual(['succeeded']);
  // A scrape has the thread's earlier figures if the thread is slow to answer.
  await expect
    .poll(async () => (await gateway.admin('/metrics')).body)
    .toMatch(/^hookkeep_attempt_seconds_count{.*succeeded.*} 2$/m);

  await gateway.send('pay', {}, { type: 'spin' });
  await untilLogged(gateway, 'spinning');
  expect(await gateway.kill('SIGTERM')).toBe(0);
});

test('a handler that never yields costs its own event an attempt, and no other', async () => {
  const gateway = await start();
  await gateway.send('pay', {}, { type: 'wait' });
  await untilLogged(gateway, 'waiting');
  await gateway.send('pay', {}, { type: 'spin' });
  const spun = await untilEnded(gateway, 'spin', 'failed');
  expect(spun.attempts).toMatchObject([
    { outcome: 'timeout', error: expect.stringMatching(/blocked its thread/) },
  ]);

  letGo(gateway);
  const beside = await untilEnded(gateway, 'wait', 'processed');
  expect([beside.failures, outcomesOf(beside)]).toEqual([undefined, ['lost', 'succeeded']]);

  await gateway.send('pay', {}, { type: 'spinLater' });
  expect(outcomesOf(await untilEnded(gateway, 'spinLater', 'failed'))).toEqual(['timeout']);
});

test('a handler that ignores its timeout holds its resource until it has been stopped', async () => {
  const gateway = await start();
  await gateway.send('hasty', { record: 'r' }, { type: 'deaf' });
  await gateway.send('hasty', { record: 'r' }, { type: 'quick' });
  await untilEnded(gateway, 'quick', 'processed');
  await untilLogged(gateway, 'quick');

  const [deaf] = await gateway.events({ type: 'deaf' });
  expect(deaf).toMatchObject({
    state: 'failed',
    attempts: [{ error: 'it ignored its timeout, and was stopped' }],
  });
  const [[next], last] = [logged(gateway, 'quick'), logged(gateway, 'deaf').at(-1)];
  expect(next.threadId).not.toBe(last.threadId);
  expect(next.time).toBeGreaterThanOrEqual(last.time);
});

test('an uncaught error ends the thread, and not the gateway', async () => {
  const gateway = await start('5m');
  await gateway.send('pay', {}, { type: 'crash' });
  await untilLogged(gateway, 'thread has ended');
  expect(logged(gateway, 'thread has ended')[0].err.message).toBe('from a timer');
  expect((await gateway.send('pay', {}, { type: 'quick' })).status).toBe(200);
  await untilEnded(gateway, 'quick', 'processed');
});

test.each([
  ['handlers', 'pay', 'brief'],
  ['filters', 'sieve', 'quick'],
])('a backlog of %s that each block briefly is not taken for one that is stuck', async (_, source, type) => {
  const gateway = await start('7s');
  await gateway.admin(`/api/sources/${source}/pause`, { body: {} });
  for (let n = 0; n < 16; n++) await gateway.send(source, { record: `r${n}` }, { type });
  await gateway.admin(`/api/sources/${source}/resume`, { body: {} });
  await expect.poll(() => gateway.count({ finishedAt: { $exists: true } })).toBe(16);
  expect((await gateway.events()).flatMap(outcomesOf)).toEqual(Array(16).fill('succeeded'));
  expect(logged(gateway, 'starts again')).toEqual([]);
});

test('in a deploy, a source stays with the later process whichever thread is replaced', async () => {
  const old = await start('5m');
  const fresh = await startProcess(old.folder, { uri: old.uri, env: { LEASE: '5m', DEPLOYED: 'true' } });
  const sendQuick = (source) => old.send(source, {}, { type: 'quick' });
  await sendQuick('grown');
  await untilLogged(old, 'left a source');

  // The first ends its thread at once, and the second in good order.
  await old.send('first', {}, { type: 'crash' });
  await fresh.send('second', {}, { type: 'deaf' });
  const areReplaced = () =>
    logged(old, 'left a source').length > 1 &&
    new Set(logged(fresh, 'quick').map(({ threadId }) => threadId)).size > 1;
  await expect.poll(() => sendQuick('grown').then(areReplaced), { interval: 100 }).toBe(true);

  await expect
    .poll(() => old.collection('events').distinct('state', { source: 'grown' }))
    .toEqual(['processed']);
  expect([...logged(fresh, 'left a source'), ...logged(old, 'took a source back')]).toEqual([]);
});

test("in a deploy, an old process's events are forwarded in order after its thread is replaced", async () => {
  const receiver = await startReceiver();
  const env = { LEASE: '5m', CRM: receiver.url };
  const old = await startProcess(makeProject(CONFIG), { env });
  const fresh = await startProcess(old.folder, { uri: old.uri, env: { ...env, DEPLOYED: 'true' } });
  const sent = [];
  async function sendEach(source, gateways) {
    for (const gateway of gateways) {
      sent.push(`e${sent.length}`);
      await gateway.send(source, { record: 'r' }, { id: sent.at(-1), type: 'wait' });
    }
    await expect.poll(receiver.externalIds).toEqual(sent);
  }

  await old.send('first', {}, { type: 'crash' });
  await untilLogged(old, 'starts again');
  // The second of each goes ahead of the queue, which a thread does only once it has fully started.
  await sendEach('pay', [fresh, fresh]);
  await sendEach('older', [old, old]);
  // A change to a source makes the process read them all.
  await old.admin('/api/sources/hasty/pause', { body: {} });
  await sendEach('pay', [old, fresh, old, fresh]);
  letGo(old);
});

test('a config that cannot load in a thread stops the start, and names the way out', async () => {
  const folder = makeProject(`${CONFIG}\nprocess.chdir('.');`);
  const env = { MONGODB_URI: freshDatabase(), PORT: '0', HOOKKEEP_ADMIN_PORT: '0' };
  const refused = await runCli(['start'], { cwd: folder, env });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/chdir[^]*--same-thread/) });

  const gateway = await startProcess(folder, { args: ['--same-thread'] });
  await gateway.send('pay', {}, { type: 'quick' });
  await expect.poll(() => logged(gateway, 'quick')).toMatchObject([{ threadId: 0 }]);
});
