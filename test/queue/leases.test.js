import { ObjectId } from 'mongodb';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { sweepHeartbeats, writeHeartbeat } from '../../src/queue/worker/heartbeats.js';
import { destinationAt, startReceiver, withDeliveries } from '../support/receiver.js';
import { startPay, untilState } from '../support/pay.js';

const LEASE_MS = 2000;

/** As under SIGSTOP, no timer fires meanwhile. */
const freeze = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const freezesOnce = () => vi.fn().mockImplementationOnce(() => freeze(LEASE_MS + 200));

test('no handler starts on a lease that ran out in a freeze', async () => {
  const next = vi.fn();
  const handlers = { 'test.event': freezesOnce(), '*': next };
  const gateway = await startPay({ handlers }, { leaseTime: LEASE_MS });
  await gateway.send('pay');
  const [{ attempts }] = await untilState(gateway, 'processed');
  expect(attempts[0]).toMatchObject({ outcome: 'interrupted', handler: '*' });
  expect(next).toHaveBeenCalledOnce();
});

test('no delivery is sent on a lease that ran out in a freeze', async () => {
  const receiver = await startReceiver();
  const destinations = { crm: destinationAt(receiver, { body: 'envelope' }) };
  const gateway = withDeliveries(
    await startPay({ forward: ['crm'], refetch: freezesOnce() }, { destinations, leaseTime: LEASE_MS }),
  );
  await gateway.send('pay');
  const [{ attempts }] = await gateway.untilDeliveries({ state: 'delivered' });
  expect(attempts[0].error).toMatch(/^not sent: the lease was lost/);
  expect(receiver.requests).toHaveLength(1);
});

test('an event whose handler keeps blocking the only process past its lease fails', async () => {
  const handle = async () => {
    freeze(700);
    await sleep(20);
  };
  const gateway = await startPay({ handlers: { '*': handle } }, { leaseTime: 500 });
  await gateway.send('pay');
  const [event] = await untilState(gateway, 'failed');
  expect(event.attempts.at(-1).error).toMatch(/froze each time/);
});

test('an event does not fail for freezes that it only waited through', async () => {
  const gateway = await startPay({ handlers: { '*': () => freeze(1200) } }, { leaseTime: '1s' });
  await gateway.admin('/api/sources/pay/pause', { method: 'POST' });
  for (let count = 0; count < 5; count++) await gateway.send('pay');
  await gateway.admin('/api/sources/pay/resume', { method: 'POST' });
  await expect.poll(() => gateway.count({ state: { $in: ['processed', 'failed'] } })).toBe(5);
  expect(await gateway.count({ state: 'failed' })).toBe(0);
});

test('a renewal that lands late does not undo a newer one', async () => {
  const { store } = (await startPay()).runtime;
  const [holder, older, newer] = [new ObjectId(), new ObjectId(), new ObjectId()];
  await writeHeartbeat(store, holder, { leases: [newer], leaseMs: 60_000, sequence: 2 });
  const late = writeHeartbeat(store, holder, { leases: [older], leaseMs: 60_000, sequence: 1 });
  await expect(late).rejects.toThrow(/duplicate key/);
  expect(await sweepHeartbeats(store, new Date())).toEqual([newer]);
});
