import { expect, test } from 'vitest';
import { freshDatabase } from '../support/gateway.js';
import { letGo, makeProject, startProcess, untilLogged } from '../support/process.js';
import { outcomesOf, untilState } from '../support/pay.js';

const CONFIG = `
import { hmac } from 'hookkeep/providers';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const record = (event, { transaction }) =>
  transaction(({ db, session }) => db.collection('effects').insertOne({ pid: process.pid }, { session }));

async function wait(event, context) {
  context.log.info('waiting');
  while (!existsSync('go')) await sleep(20, undefined, { signal: context.signal });
  await record(event, context);
}

const hold = (event, { transaction, log }) =>
  transaction(async ({ db, session }) => {
    await db.collection('effects').insertOne({ _id: 'contested', pid: process.pid }, { session });
    log.info('holding');
    while (!existsSync('go')) await sleep(20);
  });

export default {
  leaseTime: '2s',
  sources: { pay: hmac({ secrets: ['test-secret'], handlers: { 'test.event': record, wait, hold } }) },
};`;

const effectsOf = ({ db }) => db.collection('effects').find().toArray();

async function startWaiting() {
  const gateway = await startProcess(makeProject(CONFIG));
  await gateway.send('pay', {}, { type: 'wait' });
  await untilLogged(gateway, 'waiting');
  return gateway;
}

test('50 simultaneous duplicates across two processes have one effect', async () => {
  const [folder, uri] = [makeProject(CONFIG), freshDatabase()];
  const pair = await Promise.all([startProcess(folder, { uri }), startProcess(folder, { uri })]);
  const sending = Array.from({ length: 50 }, (_, index) => pair[index % 2].send('pay', {}, { id: 'e26' }));
  expect((await Promise.all(sending)).map(({ status }) => status)).toEqual(Array(50).fill(200));
  await untilState(pair[0], 'processed');
  expect([await pair[0].count(), (await effectsOf(pair[0])).length]).toEqual([1, 1]);
});

test('intake stores without handling, and a worker handles without receiving', async () => {
  const intake = await startProcess(makeProject(CONFIG), { role: 'intake' });
  for (let count = 0; count < 2; count++)
    expect((await intake.send('pay', {}, { id: 'e27' })).status).toBe(200);
  const worker = await startProcess(intake.folder, { uri: intake.uri, role: 'worker' });
  await untilState(intake, 'processed');
  expect(await effectsOf(intake)).toMatchObject([{ pid: worker.child.pid }]);
  expect((await worker.send('pay')).status).toBe(404);
  expect((await fetch(`${worker.url}/readyz`)).status).toBe(200);
});

test('after kill -9 another process runs the event, with no attempt spent', async () => {
  const first = await startWaiting();
  await first.kill();
  letGo(first);
  const second = await startProcess(first.folder, { uri: first.uri });
  const [event] = await untilState(second, 'processed');
  expect(outcomesOf(event).at(0)).toBe('lost');
  expect(event.attempts.at(-1)).toMatchObject({ number: 1, outcome: 'succeeded' });
  expect(await effectsOf(second)).toHaveLength(1);
});

test("a killed process's open transaction is aborted, and does not block the next attempt", async () => {
  const first = await startProcess(makeProject(CONFIG));
  await first.send('pay', {}, { type: 'hold' });
  await untilLogged(first, 'holding');
  await first.kill();
  letGo(first);
  const second = await startProcess(first.folder, { uri: first.uri });
  const [event] = await untilState(second, 'processed');
  expect(event.failures).toBeUndefined();
  expect(await effectsOf(second)).toMatchObject([{ pid: second.child.pid }]);
});

test('a process frozen past its lease commits nothing when it wakes, and goes on working', async () => {
  const frozen = await startWaiting();
  frozen.child.kill('SIGSTOP');
  letGo(frozen);
  const other = await startProcess(frozen.folder, { uri: frozen.uri });
  await untilState(other, 'processed');
  await other.kill('SIGTERM');
  frozen.child.kill('SIGCONT');
  await frozen.send('pay');
  await untilState(frozen, 'processed', 2);
  expect((await effectsOf(frozen)).map(({ pid }) => pid)).toEqual([other.child.pid, frozen.child.pid]);
});

test('SIGTERM lets a running handler finish', async () => {
  const gateway = await startWaiting();
  const exited = gateway.kill('SIGTERM');
  await untilLogged(gateway, 'stopping');
  letGo(gateway);
  expect(await exited).toBe(0);
  expect(await gateway.events()).toMatchObject([{ state: 'processed' }]);
});

test('SIGTERM hands back a handler that does not finish in time', async () => {
  const gateway = await startWaiting();
  expect(await gateway.kill('SIGTERM')).toBe(0);
  const [event] = await gateway.events();
  expect([event.state, event.failures, outcomesOf(event).at(-1)]).toEqual([
    'pending',
    undefined,
    'interrupted',
  ]);
});
