import { expect, onTestFinished } from 'vitest';
import { connect } from '../../src/db/store.js';
import { defineQueue } from '../../src/queue/queue.js';
import { Budget } from '../../src/queue/worker/budget.js';
import { Lanes } from '../../src/queue/worker/lanes.js';
import { Leases } from '../../src/queue/worker/leases.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { freshDatabase } from '../support/gateway.js';

export const queue = defineQueue({ name: 'chores', lane: 'owner', doneState: 'done' });

/** A queue that is neither events nor deliveries. Each poll is one look for work. */
export async function startLanes(run, options = {}) {
  const { budget = Budget.around(0), concurrency = 8, isRated, allowsStreaks = true } = options;
  const { uri = freshDatabase() } = options;
  const store = await connect(uri);
  const log = createLogger({ level: 'silent' });
  const entries = queue.entries(store);
  await entries.createIndexes(queue.indexes);
  const [made, closed] = [[], []];
  const workFor = (name) => (
    made.push(name),
    { concurrency, isRated, isPaused: () => false, run, close: () => closed.push(name) }
  );
  const leases = new Leases(store, 60_000, log);
  const services = { store, budget, leases, allowsStreaks: async () => allowsStreaks };
  const lanes = new Lanes(queue, workFor, services, log, 0);
  lanes.setOpen(true);
  onTestFinished(() => Promise.all(lanes.live.map((lane) => lane.drain())).then(() => store.close()));
  const add = (owners, fields) =>
    entries.insertMany(
      owners.map((owner) => ({ owner, state: 'pending', size: 1, dueAt: store.clock.now(), ...fields })),
    );
  const poll = (read) => expect.poll(() => lanes.look().then(read));
  const countOf = (filter) => poll(() => entries.countDocuments(filter));
  return { uri, store, lanes, entries, made, closed, add, poll, countOf };
}

export const done = async () => ({ kind: 'done' });
export const times = (count, name) => Array.from({ length: count }, (_, n) => name ?? `owner${n}`);
