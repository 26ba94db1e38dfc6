import type { ObjectId } from 'mongodb';
import type { Store } from '../../db/store.js';
import type { QueueEntry } from '../entry.js';
import { groupsOf } from '../group.js';
import type { Queue } from '../queue.js';

/** Workers look for due entries twice a second, so up to this an entry is on time. */
const LATE_AFTER_MS = 1000;
const KEPT_MS = 30 * 86_400_000;

/** Bounds the cost of a claim while another lane of the replay is held. */
const LOOK_BACK = 100;

type Pace = NonNullable<QueueEntry['pace']>;
type Placed = Pick<QueueEntry, 'pace' | 'dueAt'>;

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
    for (const doc of await outOfTurn(store, queue, onTime)) waits.set(doc, 1);
  }
  return waits;
}

/**
 * An entry that has waited out a delay stands behind those that have not yet. Gives those that would so pass one.
 * One that is not due, as under a pause, holds up none.
 */
async function outOfTurn<Doc extends QueueEntry>(store: Store, queue: Queue, onTime: Doc[]): Promise<Doc[]> {
  if (onTime.length === 0) return [];
  const asPlanned = (a: Placed, b: Placed) => +a.pace!.at - +b.pace!.at;
  const earlier = await plannedBefore(store, queue, onTime.toSorted(asPlanned).at(-1)!.pace!)
    .sort({ 'pace.at': -1 })
    .limit(LOOK_BACK)
    .toArray();
  const now = store.clock.now();
  const passing = new Set<Placed>();
  let lastDueAt = 0;
  for (const entry of [...onTime, ...earlier.filter(({ dueAt }) => dueAt! <= now)].sort(asPlanned)) {
    if (+entry.dueAt! < lastDueAt) passing.add(entry);
    else lastDueAt = +entry.dueAt!;
  }
  return onTime.filter((doc) => passing.has(doc));
}

/** Of the replay's pending entries. */
function plannedBefore(store: Store, queue: Queue, { id, at }: Pace) {
  const filter = { state: 'pending', 'pace.id': id, 'pace.at': { $lt: at } };
  return queue.entries(store).find<Placed>(filter, { projection: { pace: 1, dueAt: 1 }, hint: 'paced' });
}

async function delayOf(store: Store, queue: Queue, { id, at }: Pace): Promise<number> {
  const { clock } = store;
  const known = (await delays(store).findOne({ _id: id }))?.delayMs ?? 0;
  if (clock.since(at) - known <= LATE_AFTER_MS) return known;

  // An earlier entry may be waiting out an earlier delay, and must still go first.
  const [earlier] = await plannedBefore(store, queue, { id, at }).sort({ 'pace.at': 1 }).limit(1).toArray();
  const update = {
    $max: { delayMs: clock.since(earlier?.pace!.at ?? at) },
    $set: { expiresAt: clock.after(KEPT_MS) },
  };
  const options = { upsert: true, returnDocument: 'after' } as const;
  return (await delays(store).findOneAndUpdate({ _id: id }, update, options))!.delayMs;
}
