import { homeOf } from '../../db/shards/homes.js';
import { isDuplicateKey } from '../../db/shared-writes.js';
import type { Store } from '../../db/store.js';
import type { Candidate } from '../due.js';
import type { QueueEntry } from '../entry.js';
import type { Queue } from '../queue.js';
import type { Lease } from './lease.js';
import { readClaimed, release, stampAt } from './transitions.js';

function pendingWith(store: Store, queue: Queue, lane: string, { key, idOwner }: Candidate) {
  const inLane = { [queue.lane]: lane };
  return { state: 'pending', key, ...inLane, ...homeOf(store, queue.name, { ...inLane, idOwner }) };
}

/** The due entries of the key that `first` has, in order, up to one that must keep to a replay's rate. */
export async function findStreak(
  store: Store,
  queue: Queue,
  lane: string,
  first: Candidate,
  limit: number,
): Promise<Candidate[]> {
  const due = await queue
    .entries(store)
    .find<Candidate & Pick<QueueEntry, 'pace'>>(
      { ...pendingWith(store, queue, lane, first), dueAt: { $lte: store.clock.now() } },
      { projection: { dueAt: 1, key: 1, size: 1, idOwner: 1, pace: 1 }, hint: 'due_by_key' },
    )
    .sort({ dueAt: 1, _id: 1 })
    .limit(limit)
    .toArray();
  const paced = due.findIndex(({ pace }) => pace);
  return paced < 0 ? due : due.slice(0, paced);
}

/**
 * Gives the streak in order, or nothing. The last entry is claimed first, and takes the key. The others have it as
 * `streakKey` until their outcome, since the unique index allows one running entry a key.
 */
export async function claimStreak<Doc extends QueueEntry>(
  store: Store,
  queue: Queue<Doc>,
  lane: string,
  streak: Candidate[],
  lease: Lease,
): Promise<Doc[]> {
  const entries = queue.entries(store);
  const [earlier, last] = [streak.slice(0, -1), streak.at(-1)!];
  const asFound = {
    ...pendingWith(store, queue, lane, last),
    dueAt: { $lte: last.dueAt },
    pace: { $exists: false },
  };
  // One time for all, so that the last entry's lease never runs out before the others'.
  const { $set } = stampAt(store.clock.now(), lease);
  const options = { hint: '_id_' };

  // A write that threw may still land. Handing back could free the key before it, so the lease is left to run out.
  const asLast = { $set: { ...$set, endsStreak: true } };
  const tookKey = await entries.updateOne({ _id: last._id, ...asFound }, asLast, options).then(
    ({ matchedCount }) => matchedCount === 1,
    (error: unknown) => (isDuplicateKey(error) ? false : Promise.reject(error)),
  );
  if (!tookKey) return [];
  const others = { _id: { $in: earlier.map(({ _id }) => _id) }, ...asFound };
  if (earlier.length > 0) await entries.updateMany(others, { $set, $rename: { key: 'streakKey' } }, options);

  async function handBack(): Promise<never[]> {
    if (earlier.length > 0) await release(store, queue, lane, earlier, lease);
    await release(store, queue, lane, [last], lease);
    return [];
  }
  const { docs, overtaken } = await readClaimed(store, queue, lane, streak, lease).catch((error: unknown) => {
    handBack().catch(() => {});
    throw error;
  });
  const holder = docs.find(({ key }) => key);
  if (!holder || overtaken.size > 0) return handBack();
  return [...docs.filter((doc) => doc !== holder), holder].map((doc) =>
    Object.assign(doc, { key: last.key }),
  );
}
