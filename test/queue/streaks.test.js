import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Lease } from '../../src/queue/worker/lease.js';
import { claimStreak, findStreak } from '../../src/queue/worker/streak-claims.js';
import { reclaim } from '../../src/queue/worker/transitions.js';
import { gate } from '../support/pay.js';
import { done, queue, startLanes, times } from './chores.js';

const numbered = (count, fields) => times(count).map((_, n) => ({ n, key: 'k', ...fields }));

async function startWith(run, docs, options) {
  const lanes = await startLanes(run, options);
  const dueAt = lanes.store.clock.ago(1000);
  await lanes.entries.insertMany(
    docs.map((doc) => ({ owner: 'ann', state: 'pending', size: 1, dueAt, ...doc })),
  );
  return lanes;
}

async function claimedStreak(docs, meanwhile = async () => {}) {
  const lanes = await startWith(done, docs);
  const found = await findStreak(lanes.store, queue, 'ann', { key: 'k' }, 100);
  await meanwhile(lanes);
  const lease = new Lease(60_000, () => {});
  const claimed = await claimStreak(lanes.store, queue, 'ann', found, lease);
  lease.end();
  return { ...lanes, numbers: claimed.map(({ n }) => n), lease };
}

test("a key's backlog shares claims, and each entry starts once the one before is recorded", async () => {
  const [seen, leases] = [[], new Set()];
  const run = async ({ n, key, lease }) => {
    leases.add(lease.toHexString());
    seen.push([n, key, await entries.countDocuments({ state: 'done' })]);
    return { kind: 'done' };
  };
  const { entries, countOf } = await startWith(run, numbered(120));
  await countOf({ state: 'done', key: 'k', streakKey: null }).toBe(120);
  expect(seen).toEqual(times(120).map((_, n) => [n, 'k', n]));
  expect(leases.size).toBeLessThan(120);
});

test('no streak is claimed while a worker could reclaim it wrongly', async () => {
  const leases = new Set();
  const run = async ({ lease }) => (leases.add(lease.toHexString()), { kind: 'done' });
  const { countOf } = await startWith(run, numbered(20), { allowsStreaks: false });
  await countOf({ state: 'done' }).toBe(20);
  expect(leases.size).toBe(20);
});

test('behind a slow entry the rest goes back to the queue, and the key stays held', async () => {
  const [finish, order] = [gate(), []];
  let slow;
  const run = async (doc) => {
    order.push(doc.n);
    if (!slow && doc.streakKey && (slow = doc)) await finish.opened;
    return { kind: 'done' };
  };
  const { entries, poll, countOf } = await startWith(run, numbered(40));
  await poll(() => slow).toBeDefined();
  await countOf({ state: 'running' }).toBe(2);
  expect(await entries.countDocuments({ state: 'running', key: 'k' })).toBe(1);
  expect(await entries.countDocuments({ state: 'pending', key: null })).toBe(0);
  expect(order.at(-1)).toBe(slow.n);
  finish.open();
  await countOf({ state: 'done' }).toBe(40);
  expect(order).toEqual([...times(40).keys()]);
});

test('whatever is handed back, three workers keep the order of each key and never overlap', async () => {
  const docs = fc
    .sample(fc.record({ key: fc.constantFrom('a', 'b'), handsBack: fc.nat(9) }), { seed: 16, numRuns: 300 })
    .map(({ key, handsBack }, n) => ({ n, key, handsBack: handsBack === 0 }));
  const [busy, tried, overlaps, order] = [new Set(), new Set(), [], { a: [], b: [] }];
  const run = async ({ n, key, handsBack }) => {
    if (busy.has(key)) overlaps.push(n);
    busy.add(key);
    await new Promise(setImmediate);
    busy.delete(key);
    if (handsBack && !tried.has(n) && tried.add(n)) return { kind: 'release' };
    order[key].push(n);
    return { kind: 'done' };
  };
  const first = await startWith(run, docs);
  const workers = [
    first,
    await startLanes(run, { uri: first.uri }),
    await startLanes(run, { uri: first.uri }),
  ];
  await expect
    .poll(() =>
      Promise.all(workers.map(({ lanes }) => lanes.look())).then(() => order.a.length + order.b.length),
    )
    .toBe(300);
  expect(overlaps).toEqual([]);
  for (const key of ['a', 'b'])
    expect(order[key]).toEqual(docs.flatMap((doc) => (doc.key === key ? doc.n : [])));
});

test("a dead worker's streak gets its key back", async () => {
  const { store, entries, numbers, lease } = await claimedStreak(numbered(5));
  expect(numbers).toEqual([0, 1, 2, 3, 4]);
  expect(await entries.distinct('n', { endsStreak: true })).toEqual([4]);
  expect(await reclaim(store, queue, { lease: lease.id })).toBe(5);
  expect(
    await entries.countDocuments({ state: 'pending', key: 'k', streakKey: null, endsStreak: null }),
  ).toBe(5);
});

test("all of a streak's leases run out together", async () => {
  const { entries } = await claimedStreak(numbered(100));
  expect(await entries.distinct('claimedAt', { state: 'running' })).toHaveLength(1);
});

test('an entry that is put off ends its streak', async () => {
  const leases = [];
  let putOff;
  const run = async ({ streakKey, lease }) => {
    leases.push(lease.toHexString());
    if (putOff || !streakKey) return { kind: 'done' };
    putOff = lease.toHexString();
    return { kind: 'snooze', forMs: 60_000 };
  };
  const { countOf } = await startWith(run, numbered(30));
  await countOf({ state: 'done' }).toBe(29);
  expect(leases.filter((lease) => lease === putOff)).toHaveLength(1);
});

test.each([
  ['an earlier entry was handed back', { state: 'pending' }],
  ['another worker has taken the key', { state: 'running' }],
])('a streak is not claimed if, since the search, %s', async (_, fields) => {
  const { entries, numbers } = await claimedStreak(numbered(5), ({ add, store }) =>
    add(['ann'], { key: 'k', dueAt: store.clock.ago(5000), ...fields }),
  );
  expect(numbers).toEqual([]);
  expect(await entries.countDocuments({ n: { $gte: 0 }, state: 'pending', key: 'k' })).toBe(5);
});

test("a streak ends before an entry that must keep to a replay's rate", async () => {
  const { numbers } = await claimedStreak(numbered(5).with(3, { n: 3, key: 'k', pace: { at: new Date() } }));
  expect(numbers).toEqual([0, 1, 2]);
});

test.for([
  ['a write fails, its key stays held until the lease is reclaimed', 'updateMany', [4]],
  ['a read fails, it is handed back', 'find', []],
])("if, in a streak's claim, %s", async ([, failing, held]) => {
  const { store, entries } = await startWith(done, numbered(5));
  const found = await findStreak(store, queue, 'ann', { key: 'k' }, 100);
  const lease = new Lease(60_000, () => {});
  vi.spyOn(entries, failing).mockImplementationOnce(() => {
    throw new Error('the connection broke');
  });
  await expect(claimStreak(store, queue, 'ann', found, lease)).rejects.toThrow('the connection broke');
  lease.end();

  await expect.poll(() => entries.distinct('n', { state: 'running' })).toEqual(held);
  expect(await reclaim(store, queue, { lease: lease.id })).toBe(held.length);
  expect(await entries.countDocuments({ state: 'pending', key: 'k', endsStreak: null })).toBe(5);
});
