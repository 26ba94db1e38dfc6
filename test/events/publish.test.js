import { MongoClient } from 'mongodb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hmac } from '../../providers/index.js';
import { createGateway, outbox } from '../../src/index.js';
import { freshDatabase, SECRET, startGateway } from '../support/gateway.js';
import { makeProject } from '../support/process.js';
import { destinationAt, startReceiver, verify } from '../support/receiver.js';

/** An application that shares its client with a gateway, through the public API alone. */
async function startApplication() {
  vi.stubEnv('HOOKKEEP_LOG_LEVEL', 'silent');
  vi.stubEnv('HOOKKEEP_DATA_DIR', makeProject());
  const client = new MongoClient(freshDatabase());
  const receiver = await startReceiver();
  const handled = [];
  const config = {
    sources: {
      app: outbox({ handlers: { '*': (event) => void handled.push(event) }, forward: ['crm'] }),
      shop: hmac({ secrets: [SECRET] }),
    },
    destinations: { crm: destinationAt(receiver) },
  };
  const gateway = await createGateway(config, { client });
  onTestFinished(() => gateway.stop().then(() => client.close()));
  await gateway.start();
  const orders = await client.db().createCollection('orders');
  const count = (name) => client.db().collection(name).countDocuments();
  const inTransaction = (work) => client.withSession((session) => session.withTransaction(work));
  return { publish: gateway.publish, receiver, handled, orders, count, inTransaction };
}

test('a committed event is handled and forwarded; an aborted one leaves nothing', async () => {
  const { publish, receiver, handled, orders, count, inTransaction } = await startApplication();
  const aborted = inTransaction(async (session) => {
    await orders.insertOne({ _id: 1 }, { session });
    await publish('app', { type: 'order.placed.v1', payload: { note: 'x'.repeat(200_000) } }, { session });
    throw new Error('out of stock');
  });
  await expect(aborted).rejects.toThrow('out of stock');
  expect(await Promise.all(['orders', 'hookkeep_events', 'hookkeep_bodies'].map(count))).toEqual([0, 0, 0]);

  const result = await inTransaction(async (session) => {
    await orders.insertOne({ _id: 2 }, { session });
    const event = { type: 'order.placed.v1', payload: { id: 2 }, resource: 2, externalId: 'placed-2' };
    const published = await publish('app', event, { session });
    expect(await count('hookkeep_events')).toBe(0);
    return published;
  });

  await expect.poll(() => [handled.length, receiver.requests.length]).toEqual([1, 1]);
  expect(result).toEqual({ id: handled[0].id, duplicate: false });
  expect(handled[0]).toMatchObject({
    origin: 'published',
    resource: '2',
    externalId: 'placed-2',
    payload: { id: 2 },
  });
  verify(receiver.requests[0]);
  expect(receiver.requests[0].body.toString()).toBe('{"id":2}');
  expect(receiver.requests[0].headers).toMatchObject({
    'content-type': 'application/json',
    'hookkeep-type': 'order.placed.v1',
    'hookkeep-origin': 'published',
  });
});

test('transactions that publish one externalId all commit, and make one event', async () => {
  const { publish, orders, count, inTransaction } = await startApplication();
  const event = { type: 'sale.started.v1', payload: {}, externalId: 'sale-1' };
  const results = await Promise.all(
    [1, 2, 3, 4].map((_id) =>
      inTransaction(async (session) => {
        const result = await publish('app', event, { session });
        expect(await publish('app', event, { session })).toEqual({ id: result.id, duplicate: true });
        await orders.insertOne({ _id }, { session });
        return result;
      }),
    ),
  );
  results.push(await publish('app', event));

  expect(results.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
  expect(new Set(results.map(({ id }) => id)).size).toBe(1);
  expect([await count('orders'), await count('hookkeep_events')]).toEqual([4, 1]);
});

test('events of one resource in one transaction arrive in the order published', async () => {
  const { publish, receiver, inTransaction } = await startApplication();
  await inTransaction(async (session) => {
    for (const n of [1, 2, 3, 4]) await publish('app', { type: 't', payload: n, resource: 'r' }, { session });
  });
  await expect.poll(() => receiver.requests.map(({ body }) => body.toString())).toEqual(['1', '2', '3', '4']);
});

test('the worker is woken by the commit, and not before; an outbox has no URL', async () => {
  const { gateway, runtime, count, send } = await startGateway(
    { sources: { app: outbox() } },
    { role: 'intake' },
  );
  const visibleAtWakeup = new Promise((resolve) => runtime.wakeups.once('events', () => resolve(count())));
  await runtime.store.client.withSession((session) =>
    session.withTransaction(async () => {
      await gateway.publish('app', { type: 't', payload: {} }, { session });
      await count();
    }),
  );
  expect(await visibleAtWakeup).toBe(1);
  expect((await send('app')).status).toBe(404);
});

test('bad arguments are named, store nothing and leave the transaction usable', async () => {
  const { publish, orders, count, inTransaction } = await startApplication();
  const stranger = new MongoClient(freshDatabase());
  onTestFinished(() => stranger.close());
  const event = { type: 't', payload: {} };
  const circular = {};
  circular.self = circular;

  await inTransaction(async (session) => {
    const refuses = (message, ...args) => expect(publish(...args)).rejects.toThrow(message);
    const refusesEvent = (message, fields) => refuses(message, 'app', { ...event, ...fields }, { session });
    await refuses(/source: .*outbox\(\); the config has app$/, 'nope', event);
    await refuses(/source: .*outbox/, 'shop', event);
    await refuses('event: expected { type, payload }', 'app');
    await refusesEvent('event.type: must not be empty', { type: '' });
    await refusesEvent('event.payload: expected a value that JSON can hold', { payload: undefined });
    await refusesEvent(/event\.payload: .*circular/, { payload: circular });
    await refusesEvent(/event\.payload: .*BigInt/, { payload: 1n });
    await refusesEvent(/event\.payload: .*over 5 MB/, { payload: 'x'.repeat(5 * 2 ** 20) });
    await refusesEvent(/event\.payload: .*nested/, {
      payload: JSON.parse('['.repeat(200) + ']'.repeat(200)),
    });
    await refusesEvent('event.externalId: expected text or a number', { externalId: { $ne: null } });
    await refusesEvent('event.session: unknown option', { session });
    await refuses('options: expected { session }, not the session itself', 'app', event, session);
    await refuses('options.session: expected a MongoDB ClientSession', 'app', event, { session: {} });
    await refuses('createGateway(config, { client })', 'app', event, { session: stranger.startSession() });
    await orders.insertOne({}, { session });
  });
  expect([await count('orders'), await count('hookkeep_events')]).toEqual([1, 0]);
});
