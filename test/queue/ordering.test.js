import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { hmac, stripe } from '../../providers/index.js';
import { Lease } from '../../src/queue/worker/lease.js';
import { claim } from '../../src/queue/worker/transitions.js';
import { SECRET, startGateway } from '../support/gateway.js';
import { gate, startPay, untilState } from '../support/pay.js';
import { done, queue, startLanes } from './chores.js';

test('two events for one record run in turn, and another record runs beside them', async () => {
  const started = [];
  const finish = gate();
  const handle = async ({ externalId }) => {
    started.push(externalId);
    if (externalId === 'first') await finish.opened;
  };
  const gateway = await startPay({ handlers: { '*': handle } });
  await gateway.send('pay', { record: 'r1' }, { id: 'first' });
  await gateway.send('pay', { record: 'r1' }, { id: 'second' });
  await gateway.send('pay', { record: 'r2' }, { id: 'other' });
  await untilState(gateway, 'processed');
  expect(started).toEqual(['first', 'other']);
  finish.open();
  await untilState(gateway, 'processed', 3);
});

test('a retry frees its resource', async () => {
  const handlers = { broken: () => Promise.reject(new Error('no')), fine: () => {} };
  const gateway = await startPay({ handlers, retry: ['1h'] });
  await gateway.send('pay', { record: 'r1' }, { type: 'broken' });
  await gateway.send('pay', { record: 'r1' }, { type: 'fine' });
  expect(await untilState(gateway, 'processed')).toMatchObject([{ type: 'fine' }]);
});

test('three workers keep the order of each resource, and run every event once', async () => {
  const records = fc.sample(fc.option(fc.nat(11), { freq: 4 }), { seed: 7, numRuns: 400 });
  const intake = await startPay({}, {}, { role: 'intake' });
  for (const [n, record] of records.entries()) await intake.send('pay', { n, record });

  const busy = new Set();
  const [order, overlaps] = [[], []];
  const handle = async ({ payload, resource = `none-${payload.n}` }) => {
    if (busy.has(resource)) overlaps.push(resource);
    busy.add(resource);
    await sleep(payload.n % 4);
    order.push(payload);
    busy.delete(resource);
  };
  const options = { handlers: { '*': handle }, concurrency: 4 };
  await Promise.all([1, 2, 3].map(() => startPay(options, {}, { uri: intake.uri, role: 'worker' })));
  await untilState(intake, 'processed', 400);

  expect(overlaps).toEqual([]);
  expect(order.map(({ n }) => n).sort((a, b) => a - b)).toEqual([...records.keys()]);
  for (let record = 0; record < 12; record++) {
    const numbers = order.filter((payload) => payload.record === record).map(({ n }) => n);
    expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
  }
});

test('concurrency is a limit per source, and a full source holds up no other', async () => {
  let running = 0;
  const finish = gate();
  const stuck = { '*': () => (running++, finish.opened) };
  const sources = {
    slow: hmac({ secrets: [SECRET], concurrency: 3, handlers: stuck }),
    quick: hmac({ secrets: [SECRET], handlers: { '*': () => {} } }),
  };
  const gateway = await startGateway({ sources });
  for (let count = 0; count < 10; count++) await gateway.send('slow');
  await expect.poll(() => running).toBe(3);
  await gateway.send('quick');
  await untilState(gateway, 'processed');
  expect(running).toBe(3);
  finish.open();
  await untilState(gateway, 'processed', 11);
});

test('superseded is true only after a strictly later event of the resource', async () => {
  const secret = 'whsec_0123456789abcdef';
  const seen = [];
  const handlers = { '*': async (_event, { superseded }) => void seen.push(await superseded()) };
  const gateway = await startGateway({ sources: { billing: stripe({ secrets: [secret], handlers }) } });
  const sent = [
    ['sub_1', 200],
    ['sub_1', 200],
    ['sub_1', 100],
    ['sub_2', 100],
  ];
  for (const [index, [id, seconds]] of sent.entries()) {
    const event = { id: `evt_${index}`, type: 'x', created: 1.7e9 + seconds, data: { object: { id } } };
    const payload = JSON.stringify(event);
    const header = Stripe.webhooks.generateTestHeaderString({ payload, secret });
    await gateway.post('billing', { body: payload, headers: { 'stripe-signature': header } });
    await untilState(gateway, 'processed', index + 1);
  }
  expect(seen).toEqual([false, false, true, false]);
});

test('a claim takes the earlier entry of its key, if that was handed back since the search', async () => {
  const { store, entries, add } = await startLanes(done);
  await add(['ann'], { key: 'k', dueAt: store.clock.ago(2000), name: 'handed back' });
  await add(['ann'], { key: 'k', name: 'later' });
  await add(['ann'], { key: 'other', name: 'other' });
  const found = await entries.find({ name: { $ne: 'handed back' } }).toArray();
  const lease = new Lease(60_000, () => {});
  const claimed = await claim(store, queue, 'ann', found, lease);
  lease.end();
  expect(claimed.map(({ name }) => name).toSorted()).toEqual(['handed back', 'other']);
  expect(await entries.find({ state: 'pending' }).toArray()).toMatchObject([{ name: 'later' }]);
});
