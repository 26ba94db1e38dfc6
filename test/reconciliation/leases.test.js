import { ObjectId } from 'mongodb';
import { expect, test } from 'vitest';
import { resumeReconciliation } from '../../src/reconciliation/request.js';
import { queueRun } from '../../src/reconciliation/runs.js';
import { gate, startPay } from '../support/pay.js';

const reconciling = (list) => ({ handlers: { '*': () => {} }, reconcile: { list } });

async function startWithRun(held) {
  const options = reconciling(() => ({ events: [] }));
  const intake = await startPay(options, {}, { role: 'intake' });
  const _id = await queueRun(intake.runtime.store, { source: 'pay', trigger: 'manual' });
  const runs = intake.collection('reconciliations');
  await runs.updateOne({ _id }, { $set: { lease: new ObjectId(), ...held } });
  await startPay(options, { leaseTime: 500 }, { uri: intake.uri });
  await expect.poll(() => runs.findOne({ _id })).toMatchObject({ state: 'complete' });
  return runs.findOne({ _id });
}

test("a format 1 worker's run is taken over only after its leaseUntil", async () => {
  const leaseUntil = new Date(Date.now() + 2500);
  expect(+(await startWithRun({ leaseUntil })).startedAt).toBeGreaterThanOrEqual(leaseUntil - 5);
});

test("a dead worker's run is reclaimed", async () => {
  const run = await startWithRun({ claimedAt: new Date(), leaseMs: 500, leaseUntil: new Date('9999-01-01') });
  expect(run.lease).toBeUndefined();
});

test('a long run keeps its lease by the heartbeat, and a format 1 worker would leave it alone', async () => {
  const finish = gate();
  const gateway = await startPay(
    reconciling(() => finish.opened.then(() => ({ events: [] }))),
    { leaseTime: '5s' },
  );
  const [since, until] = [new Date(Date.now() - 7_200_000), new Date(Date.now() - 3_600_000)];
  const _id = await queueRun(gateway.runtime.store, { source: 'pay', trigger: 'manual', since, until });
  const find = () => gateway.collection('reconciliations').findOne({ _id, lease: { $exists: true } });
  await expect.poll(find).not.toBeNull();
  const { lease, claimedAt } = await find();
  const renewed = { leases: lease, renewedAt: { $gt: new Date(+claimedAt + 5500) } };
  await expect.poll(() => gateway.collection('leases').countDocuments(renewed)).toBe(1);
  const run = await find();
  expect([run.lease, run.leaseUntil > new Date()]).toEqual([lease, true]);
  finish.open();
});

test('a run that several resume at once is resumed once', async () => {
  const { runtime, collection } = await startPay(
    reconciling(() => ({ events: [] })),
    {},
    { role: 'intake' },
  );
  const _id = await queueRun(runtime.store, { source: 'pay', trigger: 'manual', since: new Date(0) });
  await collection('reconciliations').updateOne({ _id }, { $set: { state: 'incomplete' } });
  const results = await Promise.allSettled([1, 2, 3].map(() => resumeReconciliation(runtime, _id)));
  expect(results.map(({ reason }) => reason?.code).toSorted()).toEqual(['conflict', 'conflict', undefined]);
  expect(await collection('reconciliations').countDocuments({ state: 'running' })).toBe(1);
});
