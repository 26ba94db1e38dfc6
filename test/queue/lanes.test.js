import { ObjectId } from 'mongodb';
import { expect, test } from 'vitest';
import { Budget } from '../../src/queue/worker/budget.js';
import { gate } from '../support/pay.js';
import { done, startLanes, times } from './chores.js';

test('of 10,000 lanes only the one with work due is made, and it goes when the work is done', async () => {
  const { lanes, made, closed, add, poll, countOf } = await startLanes(done);
  await add(times(10_000), { state: 'done', dueAt: undefined });
  await add(['later'], { dueAt: new Date(Date.now() + 3_600_000) });
  await add(['busy']);
  await countOf({ owner: 'busy', state: 'done' }).toBe(1);
  await poll(() => lanes.live).toEqual([]);
  expect([new Set(made), closed]).toEqual([new Set(['busy']), made]);
});

test('lanes that hang and use up the budget hold up no other', async () => {
  const finish = gate();
  const run = ({ owner }) => (owner.startsWith('stuck') ? finish.opened.then(done) : done());
  const { add, countOf } = await startLanes(run, { budget: new Budget(6) });
  await add([...times(20, 'stuck1'), ...times(20, 'stuck2')]);
  await countOf({ state: 'running' }).toBe(2 + 6);
  await add(times(10, 'quick'));
  await countOf({ state: 'done' }).toBe(10);
  finish.open();
  await countOf({ state: 'done' }).toBe(50);
});

test('with more busy lanes than seats they take turns, within the budget', async () => {
  const order = [];
  let [running, most] = [0, 0];
  async function run({ owner }) {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    order.push(owner);
    return done();
  }
  const { add, countOf } = await startLanes(run, { budget: new Budget(2, 2) });
  await add(times(6).flatMap((owner) => times(10, owner)));
  await countOf({ state: 'done' }).toBe(60);
  expect(most).toBeLessThanOrEqual(4);
  expect(new Set(order.slice(0, 20)).size).toBe(6);
});

test('a lane that took the whole budget gives way to one that needs its share', async () => {
  const budget = new Budget(10);
  const [first, second] = [
    { entries: 0, bytes: 0 },
    { entries: 0, bytes: 0 },
  ];
  expect([await budget.reserve(first, 50), await budget.reserve(second, 50)]).toEqual([11, 1]);
  budget.release(first, 8, 0);
  expect([await budget.reserve(first, 50), await budget.reserve(second, 50)]).toEqual([3, 5]);
});

test('each outcome leaves its entry in the state that it names', async () => {
  const outcomes = {
    done: { kind: 'done' },
    ignored: { kind: 'done', ignoredBecause: 'filtered' },
    fail: { kind: 'fail' },
    retry: { kind: 'retry', afterMs: 60_000 },
    snooze: { kind: 'snooze', forMs: 60_000 },
  };
  const { entries, add, countOf } = await startLanes(async ({ owner }) => ({
    ...outcomes[owner],
    fields: { ran: true },
  }));
  await add(Object.keys(outcomes));
  await countOf({ ran: true }).toBe(5);
  const docs = await entries.find().sort({ _id: 1 }).toArray();
  expect(docs.map(({ state, failures, dueAt }) => [state, failures, dueAt > Date.now() + 30_000])).toEqual([
    ['done', undefined, false],
    ['ignored', undefined, false],
    ['failed', 1, false],
    ['pending', 1, true],
    ['pending', undefined, true],
  ]);
});

test('a replay that fell due long ago keeps its rate and its order, and holds up nothing else', async () => {
  const runs = [];
  const run = ({ n }) => (runs.push({ n, at: Date.now() }), done());
  const { entries, add, countOf } = await startLanes(run);
  const id = new ObjectId();
  const planned = Array.from({ length: 20 }, (_, n) => ({ n, at: new Date(Date.now() - 60_000 + n * 50) }));
  // The first few are waiting out an earlier delay, and so come after the others in the queue.
  const dueOf = ({ n, at }) => (n < 3 ? new Date(+at + 30_000) : at);
  await entries.insertMany(
    planned.map((one) => ({
      owner: 'a',
      state: 'pending',
      size: 1,
      n: one.n,
      dueAt: dueOf(one),
      pace: { id, at: one.at },
    })),
  );
  await add(['a'], { n: 'live' });
  const startedAt = Date.now();
  await countOf({ state: 'done' }).toBe(21);

  const replayed = runs.filter(({ n }) => n !== 'live');
  expect(replayed.filter(({ n, at }) => at - startedAt < n * 50 - 5)).toEqual([]);
  expect(replayed[0].n).toBe(0);
  expect(runs.at(-1).n).not.toBe('live');
  expect(await entries.countDocuments({ pace: { $exists: true } })).toBe(0);
});

/** A replay that is a minute behind, and whose entries' turns have all come. `dueInMs` is from now. */
async function startDelayed(entriesOfReplay) {
  const order = [];
  const lanes = await startLanes(({ n }) => (order.push(n), done()), { concurrency: 1 });
  const [id, now] = [new ObjectId(), lanes.store.clock.ms()];
  await lanes.store.collection('paces').insertOne({ _id: id, delayMs: 59_900 });
  await lanes.entries.insertMany(
    entriesOfReplay.map(({ key, dueInMs }, n) => {
      const pace = { id, at: new Date(now - 60_000 + n) };
      return { owner: 'a', key, state: 'pending', size: 1, n, dueAt: new Date(now + dueInMs), pace };
    }),
  );
  return { ...lanes, order };
}

test.for([
  [-100, -60_000, -59_999, -59_998],
  [-100, -99, -60_000, -59_999],
  [-900, -950, -100, -800],
])('a delayed replay keeps the order of a resource, whichever entries have waited (%#)', async (dueTimes) => {
  const { order, countOf } = await startDelayed(dueTimes.map((dueInMs) => ({ key: 'one', dueInMs })));
  await countOf({ state: 'done' }).toBe(4);
  expect(order).toEqual([0, 1, 2, 3]);
});

test('an entry that is set aside holds up no other of a delayed replay', async () => {
  const { order, countOf } = await startDelayed(
    [86_400_000, -60_000, -59_999].map((dueInMs) => ({ dueInMs })),
  );
  await countOf({ state: 'done' }).toBe(2);
  expect(order).toEqual([1, 2]);
});
