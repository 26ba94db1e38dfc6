// The writes by which a worker moves an entry from state to state. docs/architecture.md draws them.
import type { AnyBulkWriteOperation, Collection, Document, MongoBulkWriteError, ObjectId } from 'mongodb';
import { present } from '../../db/indexes.js';
import { abortSessions } from '../../db/sessions.js';
import { byHome, homesOf } from '../../db/shards/homes.js';
import { isDuplicateKey } from '../../db/shared-writes.js';
import type { Store } from '../../db/store.js';
import { dueEntries, type Candidate } from '../due.js';
import type { QueueEntry } from '../entry.js';
import { earlierOnShards } from '../firsts-on-shards.js';
import { RELEASE } from '../outcome.js';
import type { Queue } from '../queue.js';
import { COUNT_A_LOSS } from './blame.js';
import type { Lease } from './lease.js';
import { attemptsWith, CLAIM_FIELDS, idsOf, OWN_KEY, writesOf, type Concluded } from './outcome-writes.js';

/** A claim's round trips, where lanes share them. */
export interface ClaimTrips {
  stamp(writes: AnyBulkWriteOperation[]): Promise<void>;
  read(lane: string, ids: ObjectId[], lease: ObjectId): Promise<QueueEntry[]>;
}

/**
 * Gives the entries that this worker got, oldest first. Another may have taken the rest, or be running their key. In
 * place of a candidate it can give an earlier entry of the same key, which was handed back during the search.
 */
export async function claim<Doc extends QueueEntry>(
  store: Store,
  queue: Queue<Doc>,
  lane: string,
  candidates: Candidate[],
  lease: Lease,
  shared?: ClaimTrips,
): Promise<Doc[]> {
  const entries = queue.entries(store);
  const inLane = { [queue.lane]: lane };
  const due = { ...inLane, state: 'pending', dueAt: { $lte: store.clock.now() } };
  // The entry's shard has another clock than the one that leases are judged by.
  const update = store.isCluster ? stampAt(store.clock.now(), lease) : lease.stamp({ state: 'running' });
  const groups = byHome(store, queue.name, candidates, inLane);
  const claimOf = (_id: unknown, home: Document) => ({
    filter: { _id, ...due, ...home } as Document,
    update,
    hint: '_id_',
  });
  const together = () => groups.map(({ home, docs }) => ({ updateMany: claimOf(idsOf(docs), home) }));
  const singly = () =>
    groups.flatMap(({ home, docs }) => docs.map(({ _id }) => ({ updateOne: claimOf(_id, home) })));
  try {
    await (shared?.stamp(singly()) ?? entries.bulkWrite(together(), { ordered: false }));
  } catch (error) {
    if (!isDuplicateKey(error)) throw error;
    // One busy key stops an `updateMany`, so claim the rest singly.
    await writeUnlessBusy(entries, singly());
  }
  const { docs, overtaken } = await readClaimed(store, queue, lane, candidates, lease, shared);
  if (overtaken.size === 0) return docs;

  await release(store, queue, lane, [...overtaken.keys()], lease);
  const instead = await claim(store, queue, lane, [...overtaken.values()], lease);
  return [...docs.filter((doc) => !overtaken.has(doc)), ...instead].sort(inOrder);
}

export function stampAt(claimedAt: Date, lease: Lease): Document {
  return { $set: lease.stamp({ state: 'running', claimedAt }).$set };
}

/** What a claim got, oldest first. `overtaken` gives, for an entry that holds a key, a pending one that is earlier. */
export async function readClaimed<Doc extends QueueEntry>(
  store: Store,
  queue: Queue<Doc>,
  lane: string,
  candidates: Candidate[],
  lease: Lease,
  shared?: ClaimTrips,
): Promise<{ docs: Doc[]; overtaken: Map<Doc, Candidate> }> {
  const ids = candidates.map(({ _id }) => _id);
  const inLane = { [queue.lane]: lane };
  const homes = homesOf(store, queue.name, candidates, inLane);
  const filter = { _id: { $in: ids }, ...inLane, ...homes, lease: lease.id };
  const options = { projection: { attempts: 0 }, hint: '_id_', batchSize: ids.length + 1 };
  const lastOfKeys = new Map(candidates.filter(({ key }) => key).map((one) => [one.key!, one]));
  const [docs, firsts] = await Promise.all([
    (shared?.read(lane, ids, lease.id) as Promise<Doc[]> | undefined) ??
      queue.entries(store).find<Doc>(filter, options).toArray(),
    // Only now that their keys are held can nothing of those keys be handed back any more.
    store.isCluster
      ? earlierOnShards(store, queue, lane, [...lastOfKeys.values()])
      : dueEntries(store, queue, lane).firstOfKeys([...lastOfKeys.keys()]),
  ]);
  const firstOf = new Map(firsts.map((first) => [first.key, first]));
  const overtaken = new Map<Doc, Candidate>();
  for (const doc of docs) {
    const first = doc.key && firstOf.get(doc.key);
    if (first && inOrder(first, doc) < 0) overtaken.set(doc, first);
  }
  return { docs: docs.sort(inOrder), overtaken };
}

/** Passes over the claims whose key is running. */
export async function writeUnlessBusy(entries: Collection, claims: AnyBulkWriteOperation[]): Promise<void> {
  await entries.bulkWrite(claims, { ordered: false }).catch((bulkError: MongoBulkWriteError) => {
    const refusals = [bulkError.writeErrors ?? []].flat();
    const onlyBusyKeys = refusals.length > 0 && refusals.every(isDuplicateKey);
    if (!onlyBusyKeys || bulkError.result.getWriteConcernError()) throw bulkError;
  });
}

type Placed = Pick<QueueEntry, '_id' | 'dueAt'>;

const inOrder = (a: Placed, b: Placed) =>
  a.dueAt!.getTime() - b.dueAt!.getTime() || Buffer.compare(a._id.id, b._id.id);

/** If a crash undoes an outcome, the entry only runs again; the next claim makes it durable. */
export const UNJOURNALED = { ordered: false, writeConcern: { w: 1, journal: false } };

/** No claim follows an outcome in a streak. Undone, its entry would run again after later ones. */
export const mustBeDurable = (concluded: Concluded[]) => concluded.some(({ streakKey }) => streakKey);

/** Gives how many were recorded. An outcome under a lease that was reclaimed matches nothing, and so is discarded. */
export async function record(
  store: Store,
  queue: Queue,
  lane: string,
  concluded: Concluded[],
): Promise<number> {
  const writes = writesOf(store, queue, lane, concluded);
  const options = mustBeDurable(concluded) ? { ordered: false } : UNJOURNALED;
  return (await queue.entries(store).bulkWrite(writes, options)).matchedCount;
}

/** Hands back those of `entries` that are running under `lease`. */
export function release(
  store: Store,
  queue: Queue,
  lane: string,
  entries: Pick<Concluded, '_id' | 'idOwner'>[],
  lease: Lease,
): Promise<number> {
  const concluded = entries.map(({ _id, idOwner }) => ({ _id, idOwner, lease: lease.id, outcome: RELEASE }));
  return record(store, queue, lane, concluded);
}

/** Returns to the queue, with no attempt spent, what is running under a lease that matches `lapsed`. */
export async function reclaim(store: Store, queue: Queue, lapsed: Document): Promise<number> {
  const entries = queue.entries(store);
  const abandoned = { state: 'running', ...lapsed };
  const found = await entries.find(abandoned, { projection: { session: 1 }, hint: 'state' }).toArray();
  if (found.length === 0) return 0;
  await abortSessions(
    store,
    found.flatMap(({ session }) => session ?? []),
  );

  const number = { $add: [{ $ifNull: ['$failures', 0] }, 1] };
  const lost = { number, startedAt: '$claimedAt', outcome: 'lost', replayNumber: '$replays' };
  const update = [
    { $set: { state: 'pending', attempts: attemptsWith(lost), key: OWN_KEY } },
    ...COUNT_A_LOSS,
    { $unset: [...Object.keys(CLAIM_FIELDS), 'pace', 'streakKey'] },
  ];
  // A streak's key is freed last, or its last entry could be claimed ahead of the others.
  const filters = [{ ...abandoned, streakKey: present }, abandoned];
  const writes = filters.map((filter) => ({ updateMany: { filter, update, hint: 'state' } }));
  return (await entries.bulkWrite(writes)).modifiedCount;
}
