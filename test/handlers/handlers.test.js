import { ObjectId } from 'mongodb';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { sessionIdOf } from '../../src/db/sessions.js';
import { PermanentError, RetryLater } from '../../src/index.js';
import { SECRET } from '../support/gateway.js';
import { gate, outcomesOf, startPay, untilState } from '../support/pay.js';
import { until } from '../support/until.js';

const throwing = (error) => () => Promise.reject(error);

test('every match runs in order, and a retry resumes at the one that failed', async () => {
  const calls = [];
  const note =
    (name, failsUntil = 0) =>
    (_event, { attempt }) => {
      calls.push(`${name}${attempt}`);
      if (attempt < failsUntil) throw new Error('not yet');
    };
  const handlers = {
    'order.*': note('a'),
    'refund.*': note('x'),
    'order.paid': note('b', 3),
    '*': note('c'),
  };
  const gateway = await startPay({ handlers, retry: [10, 10, 10] });
  await gateway.send('pay', {}, { type: 'order.paid' });
  const [event] = await untilState(gateway, 'processed');
  expect(calls).toEqual(['a1', 'b1', 'b2', 'b3', 'c3']);
  expect(event.attempts).toMatchObject([
    { number: 1, outcome: 'error', error: 'not yet', handler: 'order.paid' },
    { number: 2, outcome: 'error' },
    { number: 3, outcome: 'succeeded' },
  ]);
});

test('an event that no handler wants is ignored', async () => {
  const gateway = await startPay({ handlers: { 'order.*': throwing(new Error('wrong handler')) } });
  await gateway.send('pay', {}, { type: 'orders' });
  expect((await untilState(gateway, 'ignored'))[0].attempts).toBeUndefined();
});

test('an event fails when its retries run out, and its error holds no secret', async () => {
  const gateway = await startPay({ handlers: { '*': throwing(new Error(`key ${SECRET}`)) }, retry: [1, 1] });
  await gateway.send('pay');
  const [event] = await untilState(gateway, 'failed');
  expect(event.attempts.map(({ error }) => error)).toEqual(Array(3).fill('key [secret]'));
  expect(JSON.stringify(gateway.logs)).not.toContain(SECRET);
});

test.for([
  ['nothing', undefined],
  ['text', 'text'],
  ['a bare object', Object.create(null)],
  ['a frozen error', Object.freeze(new Error('no'))],
  ['an error whose message is a list', Object.assign(new Error(), { message: ['no'] })],
])('throwing %s is an error like any other', async ([, thrown]) => {
  const gateway = await startPay({ handlers: { '*': throwing(thrown) }, retry: [] });
  await gateway.send('pay');
  expect(outcomesOf((await untilState(gateway, 'failed'))[0])).toEqual(['error']);
});

test('retries are spread by up to a fifth of the gap', async () => {
  const gateway = await startPay({ handlers: { '*': throwing(new Error('no')) }, retry: ['100h'] });
  await Promise.all(Array.from({ length: 40 }, () => gateway.send('pay')));
  await expect.poll(() => gateway.count({ failures: 1 })).toBe(40);
  const hours = (await gateway.events()).map(
    ({ dueAt, attempts }) => (dueAt - attempts[0].startedAt) / 3.6e6,
  );
  expect(Math.min(...hours)).toSatisfy((least) => least >= 80 && least < 95);
  expect(Math.max(...hours)).toSatisfy((most) => most > 105 && most <= 120.1);
});

class NoSuchOrder extends PermanentError {
  name = 'NoSuchOrder';
}

test.for([PermanentError, NoSuchOrder])('$name fails at once', async (Permanent) => {
  const gateway = await startPay({ handlers: { '*': throwing(new Permanent('no such order')) } });
  await gateway.send('pay');
  expect((await untilState(gateway, 'failed'))[0].attempts).toMatchObject([{ error: 'no such order' }]);
});

test('RetryLater waits without spending an attempt', async () => {
  const attempts = [];
  const handle = (_event, { attempt }) => {
    if (attempts.push(attempt) < 3) throw new RetryLater('20ms');
  };
  const gateway = await startPay({ handlers: { '*': handle }, retry: ['1h'] });
  await gateway.send('pay');
  const [event] = await untilState(gateway, 'processed');
  expect(attempts).toEqual([1, 1, 1]);
  expect(outcomesOf(event)).toEqual(['retry_later', 'retry_later', 'succeeded']);
});

test('RetryLater ends when its waits outlast the schedule', async () => {
  const gateway = await startPay({ handlers: { '*': throwing(new RetryLater(0)) }, retry: [100] });
  await gateway.send('pay');
  const [event] = await untilState(gateway, 'failed');
  expect(outcomesOf(event)).toEqual(['retry_later', 'retry_later', 'error', 'error']);
});

test('a timeout aborts the signal, and the handler keeps its resource until it settles', async () => {
  const steps = [];
  const settle = gate();
  const handlers = {
    slow: async (_event, { signal }) => {
      await once(signal, 'abort');
      steps.push('aborted');
      await settle.opened;
      steps.push('settled');
    },
    'quick*': ({ type }) => void steps.push(type),
  };
  const gateway = await startPay({ handlers, timeout: 200, retry: [] });
  await gateway.send('pay', { record: 'r1' }, { type: 'slow' });
  await expect.poll(() => steps).toEqual(['aborted']);
  await gateway.send('pay', { record: 'r1' }, { type: 'quick-same' });
  await gateway.send('pay', { record: 'r2' }, { type: 'quick-other' });
  await untilState(gateway, 'processed');
  settle.open();
  await untilState(gateway, 'processed', 2);
  expect(steps).toEqual(['aborted', 'quick-other', 'settled', 'quick-same']);
  expect(outcomesOf((await gateway.events({ state: 'failed' }))[0])).toEqual(['timeout']);
});

test('a transaction commits once, though the handler fails before and after it', async () => {
  let calls = 0;
  const handle = async (_event, { transaction }) => {
    const call = ++calls;
    await transaction(async ({ db, session }) => {
      await db.collection('ledger').insertOne({ call }, { session });
      if (call === 1) throw new Error('inside');
    });
    throw new Error('after');
  };
  const gateway = await startPay({ handlers: { '*': handle }, retry: [1, 1, 1] });
  await gateway.send('pay');
  await untilState(gateway, 'processed');
  expect(await gateway.db.collection('ledger').find().toArray()).toMatchObject([{ call: 2 }]);
});

test('a transaction outlasts renewals of the lease', async () => {
  let runs = 0;
  const renewedAt = async () => (await gateway.collection('leases').findOne({ presence: null }))?.renewedAt;
  const handle = (_event, { transaction }) =>
    transaction(async ({ db, session }) => {
      runs++;
      await db.collection('ledger').insertOne({}, { session });
      const since = Date.now();
      await until('the first lease has been outlived', async () => (await renewedAt()) > since + 4500);
    });
  const gateway = await startPay({ handlers: { '*': handle } }, { leaseTime: '4s' });
  await gateway.send('pay');
  expect(outcomesOf((await untilState(gateway, 'processed'))[0])).toEqual(['succeeded']);
  expect(runs).toBe(1);
});

test.for([
  ['commits', () => {}],
  ['fails', throwing(new Error('no'))],
])('a transaction that %s leaves no session for a reclaimer to end', async ([, work]) => {
  const seen = [];
  const handle = async (_event, { transaction }) => {
    await transaction(work).catch(() => {});
    seen.push(...(await gateway.events()));
  };
  const gateway = await startPay({ handlers: { '*': handle } });
  await gateway.send('pay');
  await untilState(gateway, 'processed');
  expect(seen.map(({ session }) => session)).toEqual([undefined]);
});

test('the session of a transaction whose event was taken away serves nothing else', async () => {
  const ended = gate();
  let id;
  const work = async ({ session }) => {
    id = sessionIdOf(session);
    await gateway.collection('events').updateOne({}, { $set: { lease: new ObjectId() } });
  };
  const handle = (_event, { transaction }) => transaction(work).finally(ended.open);
  const gateway = await startPay({ handlers: { '*': handle } });
  await gateway.send('pay');
  await ended.opened;
  const pooled = Array.from({ length: 100 }, () => gateway.runtime.store.client.startSession());
  expect((await gateway.events())[0].session).toBe(id);
  expect(pooled.map(sessionIdOf)).not.toContain(id);
});

test('a second transaction in one handler is refused', async () => {
  const handle = async (_event, { transaction }) => {
    await transaction(async () => {});
    await transaction(async () => {});
  };
  const gateway = await startPay({ handlers: { '*': handle } });
  await gateway.send('pay');
  expect((await untilState(gateway, 'failed'))[0].attempts[0].error).toMatch(/only once/);
});

test('a transaction that the handler does not await still commits', async () => {
  const [begun, allowed] = [gate(), gate()];
  const hasty = (_event, { transaction }) =>
    void transaction(async ({ db, session }) => {
      begun.open();
      await allowed.opened;
      await db.collection('ledger').insertOne({}, { session });
    });
  const gateway = await startPay({ handlers: { hasty, later: () => {} } });
  await gateway.send('pay', {}, { type: 'hasty' });
  await begun.opened;
  // Outcomes are written in order, so the first would be there by now had nothing waited for its transaction.
  await gateway.send('pay', {}, { type: 'later' });
  expect(await untilState(gateway, 'processed')).toMatchObject([{ type: 'later' }]);
  allowed.open();
  await untilState(gateway, 'processed', 2);
  expect(await gateway.db.collection('ledger').countDocuments()).toBe(1);
});

test('an async resource function is refused, since its events would run side by side', async () => {
  await expect(startPay({ resource: async () => 'r1' })).rejects.toThrow(/resource: must not be async/);
});
