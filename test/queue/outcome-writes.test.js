import fc from 'fast-check';
import { ObjectId } from 'mongodb';
import { expect, test, vi } from 'vitest';
import { writesOf } from '../../src/queue/worker/outcome-writes.js';
import { record } from '../../src/queue/worker/transitions.js';
import { done, queue, startLanes, times } from './chores.js';

/** Some of it would be an expression, were it not kept as text. */
const text = fc.oneof(fc.constantFrom('$state', '$$ROOT', ''), fc.string());
const attempt = fc.record({ durationMs: fc.nat(3), reply: text }, { requiredKeys: ['durationMs'] });
const fields = fc.record(
  { note: text, alone: fc.constantFrom(null, undefined, { handler: '$key' }), names: fc.array(text) },
  { requiredKeys: [] },
);
const verdict = fc.constantFrom(
  ...times(4).map(() => ({ kind: 'done' })),
  { kind: 'done', ignoredBecause: 'filtered' },
  { kind: 'done', partsDone: ['a'] },
  { kind: 'fail' },
  { kind: 'retry', afterMs: 5 },
  { kind: 'release' },
);
const claimed = fc.record({
  holds: fc.constantFrom('key', 'streakKey', 'nothing'),
  lease: fc.constantFrom('first', 'first', 'second', 'reclaimed'),
  earlierAttempts: fc.constantFrom(0, 1, 50),
  outcome: fc.tuple(verdict, fc.record({ attempt, fields }, { requiredKeys: [] })),
});

test('outcomes that are recorded together leave each entry as its own write would', async () => {
  const { store, entries } = await startLanes(done);
  vi.spyOn(store.clock, 'now').mockReturnValue(new Date(1e12));
  const leases = { first: new ObjectId(), second: new ObjectId(), reclaimed: new ObjectId() };

  async function after(batch, write) {
    await entries.deleteMany({});
    const docs = batch.map(({ holds, lease, earlierAttempts }, n) => ({
      _id: ObjectId.createFromTime(n),
      owner: 'ann',
      state: 'running',
      [holds]: `k${n}`,
      lease: lease === 'reclaimed' ? leases.first : leases[lease],
      claimedAt: new Date(0),
      leaseMs: 1,
      dueAt: new Date(0),
      pace: { at: new Date(0) },
      alone: { handler: 'old', was: 'failed' },
      ...(earlierAttempts > 0 && { attempts: times(earlierAttempts).map((_, number) => ({ number })) }),
    }));
    await entries.insertMany(docs);
    const concluded = batch.map(({ lease, outcome }, n) => ({
      _id: docs[n]._id,
      lease: leases[lease],
      outcome: Object.assign({}, ...outcome),
    }));
    await write(concluded);
    return entries.find().sort({ _id: 1 }).toArray();
  }

  const together = (concluded) => record(store, queue, 'ann', concluded);
  const oneByOne = (concluded) =>
    entries.bulkWrite(concluded.flatMap((one) => writesOf(store, queue, 'ann', [one])));
  async function agree(batch) {
    expect(await after(batch, together)).toEqual(await after(batch, oneByOne));
  }
  await fc.assert(fc.asyncProperty(fc.array(claimed, { minLength: 12, maxLength: 30 }), agree), {
    seed: 1,
    numRuns: 15,
  });
});

test('successes that each took a time of their own share a statement', async () => {
  const { store } = await startLanes(done);
  const lease = new ObjectId();
  const concluded = times(100).map((_, durationMs) => ({
    _id: new ObjectId(),
    lease,
    outcome: { kind: 'done', attempt: { durationMs } },
  }));
  expect(writesOf(store, queue, 'ann', concluded)).toHaveLength(1);
});

test("an outcome waits for the journal if it is a streak's, and otherwise does not", async () => {
  const { store, entries } = await startLanes(done);
  const bulkWrite = vi.spyOn(entries, 'bulkWrite');
  const plain = { _id: new ObjectId(), lease: new ObjectId(), outcome: { kind: 'done' } };
  await record(store, queue, 'ann', [plain]);
  await record(store, queue, 'ann', [plain, { ...plain, streakKey: 'k' }]);
  expect(
    bulkWrite.mock.calls.map(([, options]) => options.writeConcern ?? entries.writeConcern),
  ).toMatchObject([
    { w: 1, journal: false },
    { w: 'majority', journal: true },
  ]);
});
