import type { Document, ObjectId } from 'mongodb';
import type { Store } from '../../db/store.js';
import type { QueueEntry } from '../entry.js';
import { groupsOf } from '../group.js';
import type { Queue } from '../queue.js';

/** Workers look for due entries twice a second, so up to this an entry is on time. */
const LATE_AFTER_MS = 1000;
const KEPT_MS = 30 * 86_400_000;

type Pace = NonNullable<QueueEntry['pace']>;

/** How far a replay with a rate is behind its plan. */
const delays = (store: Store) =>
  store.collection<{ _id: ObjectId; delayMs: number; expiresAt: Date }>('paces');

/**
 * Holds a replay to its rate. What fell due in a pause or an outage would all run at once, so a late entry delays
 * the whole rest of its replay, in every process. Gives how long each entry that is now early must wait.
 */
export async function waitsForPace<Doc extends QueueEntry>(
  store: Store,
  queue: Queue,
  claimed: Doc[],
): Promise<Map<Doc, number>> {
  const waits = new Map<Doc, number>();
  const paced = claimed.filter(({ pace }) => pace);
  for (const docs of groupsOf(paced, ({ pace }) => pace!.id.toHexString())) {
    const first = docs.map(({ pace }) => pace!).reduce((a, b) => (b.at < a.at ? b : a));
    const delayMs = await delayOf(store, queue, first);
    for (const doc of docs) {
      const waitMs = delayMs - store.clock.since(doc.pace!.at);
      if (waitMs > 0) waits.set(doc, waitMs);
    }
    const onTime = delayMs > 0 ? docs.filter((doc) => !waits.has(doc)) : [];
    for (const [doc, waitMs] of await waitsForEarlier(store, queue, onTime)) waits.set(doc, waitMs);
  }
  return waits;
}

/** An entry that has waited out a delay stands behind those that have not yet. They must go behind it again. */
async function waitsForEarlier<Doc extends QueueEntry>(store: Store, queue: Queue, onTime: Doc[]) {
  const waits = new Map<Doc, number>();
  if (onTime.length === 0) return waits;
  const planned = onTime.toSorted((a, b) => +a.pace!.at - +b.pace!.at);
  const dueAt = { $gt: new Date(Math.min(...onTime.map((doc) => +doc.dueAt!))) };
  const passed = await firstBefore(store, queue, planned.at(-1)!.pace!, { dueAt });

  let lastDueAt = 0;
  for (const doc of planned) {
    if (passed && passed.pace.at < doc.pace!.at) lastDueAt = Math.max(lastDueAt, +passed.dueAt);
    if (+doc.dueAt! >= lastDueAt) lastDueAt = +doc.dueAt!;
    else waits.set(doc, Math.max(lastDueAt - store.clock.ms(), 0) + 1);
  }
  return waits;
}

/** Of the replay's pending entries. */
function firstBefore(store: Store, queue: Queue, { id, at }: Pace, condition: Document = {}) {
  return queue
    .entries(store)
    .findOne<{ pace: Pace; dueAt: Date }>(
      { state: 'pending', 'pace.id': id, 'pace.at': { $lt: at }, ...condition },
      { projection: { pace: 1, dueAt: 1 }, sort: { 'pace.at': 1 }, hint: 'paced' },
    );
}

async function delayOf(store: Store, queue: Queue, { id, at }: Pace): Promise<number> {
  const { clock } = store;
  const known = (await delays(store).findOne({ _id: id }))?.delayMs ?? 0;
  if (clock.since(at) - known <= LATE_AFTER_MS) return known;

  // An earlier entry may be waiting out an earlier delay, and must still go first.
  const earlier = await firstBefore(store, queue, { id, at });
  const update = {
    $max: { delayMs: clock.since(earlier?.pace.at ?? at) },
    $set: { expiresAt: clock.after(KEPT_MS) },
  };
  const options = { upsert: true, returnDocument: 'after' } as const;
  return (await delays(store).findOneAndUpdate({ _id: id }, update, options))!.delayMs;
}
