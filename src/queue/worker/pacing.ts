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

interface Progress {
  _id: ObjectId;
  /** How far the replay is behind its plan. */
  delayMs?: number;
  /** The latest place in the plan that has been let through. */
  reached?: Date;
  expiresAt: Date;
}

const paces = (store: Store) => store.collection<Progress>('paces');

function advance(store: Store, _id: ObjectId, to: Partial<Progress>) {
  const update = { $max: to, $set: { expiresAt: store.clock.after(KEPT_MS) } };
  return paces(store).findOneAndUpdate({ _id }, update, { upsert: true, returnDocument: 'after' });
}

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
    const { delayMs: known = 0, reached = new Date(0) } =
      (await paces(store).findOne({ _id: first.id })) ?? {};
    const isLate = store.clock.since(first.at) - known > LATE_AFTER_MS;
    const delayMs = isLate ? await delayFurther(store, queue, first, reached) : known;
    for (const doc of docs) {
      const waitMs = delayMs - store.clock.since(doc.pace!.at);
      if (waitMs > 0) waits.set(doc, waitMs);
    }
    const onTime = delayMs > 0 ? docs.filter((doc) => !waits.has(doc)) : [];
    for (const doc of await outOfTurn(store, queue, onTime)) waits.set(doc, 1);
    const passed = docs.flatMap((doc) => (waits.has(doc) ? [] : +doc.pace!.at));
    // Noted about once a second of the plan.
    if (Math.max(...passed) > +reached + LATE_AFTER_MS)
      await advance(store, first.id, { reached: new Date(Math.max(...passed)) });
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
function plannedBefore(store: Store, queue: Queue, { id, at }: Pace, from?: Date) {
  const filter = { state: 'pending', 'pace.id': id, 'pace.at': { $lt: at, $gte: from } };
  return queue.entries(store).find<Placed>(filter, { projection: { pace: 1, dueAt: 1 }, hint: 'paced' });
}

/** An earlier entry may be waiting out an earlier delay, and must still go first. One that was passed long ago is held. */
async function delayFurther(store: Store, queue: Queue, late: Pace, reached: Date): Promise<number> {
  const from = new Date(Math.min(+reached, +late.at) - LATE_AFTER_MS);
  const [earlier] = await plannedBefore(store, queue, late, from).sort({ 'pace.at': 1 }).limit(1).toArray();
  return (await advance(store, late.id, { delayMs: store.clock.since((earlier?.pace ?? late).at) }))!
    .delayMs!;
}
