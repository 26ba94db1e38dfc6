import { present } from '../../db/indexes.js';
import { homeOf } from '../../db/shards/homes.js';
import { isDuplicateKey } from '../../db/shared-writes.js';
import type { Store } from '../../db/store.js';
import type { Candidate } from '../due.js';
import type { QueueEntry } from '../entry.js';
import type { Queue } from '../queue.js';
import type { Lease } from './lease.js';
import { readClaimed, release, stampAt, writeUnlessBusy } from './transitions.js';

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
  const [stamp, options] = [stampAt(store.clock.now(), lease), { hint: '_id_' }];

  // After an error, a write may still land. Handing back could free the key before it, so the lease is left to run out.
  const tookKey = await entries.updateOne({ _id: last._id, ...asFound }, stamp, options).then(
    ({ matchedCount }) => matchedCount === 1,
    (error: unknown) => (isDuplicateKey(error) ? false : Promise.reject(error)),
  );
  if (!tookKey) return [];
  const others = { _id: { $in: earlier.map(({ _id }) => _id) }, ...asFound };
  if (earlier.length > 0)
    await entries.updateMany(others, { ...stamp, $rename: { key: 'streakKey' } }, options);

  const { docs, overtaken } = await readClaimed(store, queue, lane, streak, lease);
  const holder = docs.find(({ key }) => key);
  if (holder && overtaken.size === 0)
    return [...docs.filter((doc) => doc !== holder), holder].map((doc) =>
      Object.assign(doc, { key: last.key }),
    );
  if (earlier.length > 0) await release(store, queue, lane, earlier, lease);
  await release(store, queue, lane, [last], lease);
  return [];
}

/** Call after deleting entries. Where one held a streak's key, the last that is left of the streak takes it over. */
export async function passOnStreakKeys(store: Store, queue: Queue): Promise<void> {
  const entries = queue.entries(store);
  const projection = { lease: 1, idOwner: 1, [queue.lane]: 1 };
  const inStreaks = await entries
    .find({ state: 'running', streakKey: present }, { projection, hint: 'state' })
    .sort({ dueAt: 1, _id: 1 })
    .toArray();
  const lastOfStreaks = new Map(inStreaks.map((entry) => [String(entry.lease), entry]));
  const update = { $rename: { streakKey: 'key' } };
  const takeovers = [...lastOfStreaks.values()].map((filter) => ({ updateOne: { filter, update } }));
  if (takeovers.length > 0) await writeUnlessBusy(entries, takeovers);
}
