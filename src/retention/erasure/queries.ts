import type { ObjectId } from 'mongodb';
import type { BodyRef } from '../../db/bodies.js';
import { deliveries } from '../../deliveries/deliveries.js';
import { EVENT_STATES, events, type EventDoc } from '../../events/events.js';
import type { Archive } from '../../events/find/archive.js';
import { HAS_BODY } from '../../events/find/mentions.js';
import { eventScan } from '../../events/search.js';
import { rejects, type Party, type RejectDoc } from '../../rejects/rejects.js';
import { batchesOf } from '../../db/scan.js';
import { BULK_BATCH } from '../../queue/actions/bulk.js';
import type { Scope } from '../../sources/scope.js';
import type { Store } from '../../db/store.js';
import { deleteRemains, noteErasing } from './remains.js';

/** Whose data is to go. It has at least one of the optional fields, and an event must match them all. */
export interface Subject extends Party {
  source: string;
  tenant?: string | undefined;
  /** `account` is the tenant's under `tenants: 'account'`, where nothing else tells whose a request is. */
  byAccount?: boolean | undefined;
  /** Only these events, and their copies in rejects and batches. */
  ids?: ObjectId[] | undefined;
  /** The external ids of `ids`, by which a request that cannot be read is known for a copy. */
  externalIds?: string[] | undefined;
  mentions?: string | undefined;
  contains?: string | undefined;
}

export const isByContent = ({ mentions, contains }: Subject) => (mentions ?? contains) !== undefined;

export type SubjectEvent = Pick<EventDoc, '_id' | 'state' | 'erasedAt' | 'bodyIds' | 'externalId'> & Scope;

const SUBJECT_FIELDS = { state: 1, erasedAt: 1, bodyIds: 1, source: 1, tenant: 1, externalId: 1 };

/** In batches. Erased ones too, unless it is by their content. */
export async function* eventsOf(archive: Archive, subject: Subject): AsyncGenerator<SubjectEvent[]> {
  yield* batchesOf<SubjectEvent>(
    await eventScan(archive, subject, { steady: true }),
    BULK_BATCH,
    SUBJECT_FIELDS,
  );
}

export function eventsWithIds(store: Store, ids: ObjectId[]): Promise<SubjectEvent[]> {
  const options = { projection: SUBJECT_FIELDS, hint: '_id_', batchSize: ids.length + 1 };
  return events(store)
    .find<SubjectEvent>({ _id: { $in: ids }, state: { $in: EVENT_STATES } }, options)
    .toArray();
}

const BLANK = [
  {
    $set: {
      // Without a body it can never run, and a pending or failed event would never expire.
      state: { $cond: [{ $eq: ['$state', 'processed'] }, 'processed', 'ignored'] },
      ignoredBecause: { $cond: [{ $in: ['$state', ['pending', 'failed']] }, 'erased', '$ignoredBecause'] },
      finishedAt: { $ifNull: ['$finishedAt', '$$NOW'] },
      erasedAt: '$$NOW',
      headers: [],
      size: 0,
    },
  },
  { $unset: ['body', 'batch', 'query', 'terms', 'recipient', 'dueAt', 'attempts.error', 'steps'] },
];

/**
 * Passes over running events, whose worker could still write an error or make deliveries, and gives them.
 * `bodyIds` goes last, so that a second call finishes what a crash interrupted.
 */
export async function eraseEvents(store: Store, batch: SubjectEvent[]) {
  const ids = batch.filter(({ erasedAt }) => !erasedAt).map(({ _id }) => _id);
  const whole = { _id: { $in: ids }, erasedAt: { $exists: false } };
  const atRest = { state: { $in: ['pending', 'processed', 'ignored', 'failed'] } } as const;
  const options = { hint: '_id_' };
  const strikeOff = await noteErasing(store, ids);
  const { modifiedCount } = await events(store).updateMany({ ...whole, ...atRest }, BLANK, options);
  const left =
    modifiedCount < ids.length ? await events(store).distinct('_id', { ...whole, ...HAS_BODY }, options) : [];
  const busy = new Set(left.map((id) => id.toHexString()));
  const isRunning = ({ _id }: SubjectEvent) => busy.size > 0 && busy.has(_id.toHexString());

  const { deleted, unfinished } = await deleteRemains(
    store,
    batch.filter((event) => !isRunning(event)),
  );
  for (const id of unfinished) busy.add(id.toHexString());
  if (unfinished.length === 0) await strikeOff();
  return { erased: modifiedCount, deliveries: deleted, running: batch.filter(isRunning) };
}

type Batched = Pick<EventDoc, '_id' | 'tenant' | 'headers' | 'method' | 'query'> & { batch: BodyRef };

/** One event of each batch whose request is still stored. */
export async function* eventsInBatches(store: Store, source: string): AsyncGenerator<Batched> {
  const scan = {
    collection: events(store),
    hint: '_id_',
    indexed: {},
    rest: { source, batch: { $exists: true } },
  };
  const seen = new Set<string>();
  for await (const docs of batchesOf<Batched>(scan, 500, {
    batch: 1,
    tenant: 1,
    headers: 1,
    method: 1,
    query: 1,
  })) {
    for (const doc of docs) {
      const id = doc.batch.id.toHexString();
      if (seen.has(id)) continue;
      // A batch's events lie side by side, so only the latest need be remembered.
      if (seen.add(id).size > 10_000) seen.delete(seen.values().next().value!);
      yield doc;
    }
  }
}

export function countDeliveriesOf(store: Store, eventIds: ObjectId[]): Promise<number> {
  return deliveries(store).countDocuments({ eventId: { $in: eventIds } });
}

/** Of every source, since a sender can post to the wrong URL. */
export function allRejects(store: Store, ids?: ObjectId[]): AsyncGenerator<RejectDoc[]> {
  return batchesOf({ collection: rejects(store), hint: '_id_', indexed: {}, ids }, 200);
}

/** Leaves an empty request where every reader looks, so that none can serve or recover the bytes by mistake. */
export async function withholdReject(
  store: Store,
  _id: ObjectId,
  { account, resource }: Party,
  ids: string[],
  until: Date,
) {
  const request = { path: '$path', headers: '$headers', body: '$body', truncated: '$truncated' };
  const path = { $arrayElemAt: [{ $split: ['$path', '?'] }, 0] };
  const blank = { path, headers: [], body: Buffer.alloc(0), size: 0, truncated: true };
  // A party with neither would stand for everyone.
  const parties = account || resource ? [{ account, resource }] : [];
  const withheld = {
    request,
    erased: { $literal: parties },
    erasedIds: { $literal: ids },
    until,
  };
  await rejects(store).updateOne({ _id, withheld: { $exists: false } }, [{ $set: { ...blank, withheld } }]);
  await rejects(store).updateOne(
    { _id },
    { $addToSet: { 'withheld.erased': { $each: parties }, 'withheld.erasedIds': { $each: ids } } },
  );
}

/** Those of `externalIds` that belong to the subject's events. */
export async function externalIdsOf(
  archive: Archive,
  subject: Subject,
  externalIds: string[],
): Promise<string[]> {
  if (externalIds.length === 0) return [];
  const { source, tenant, account, resource, ids } = subject;
  const collection = events(archive.store);
  const filter = {
    source,
    tenant,
    account,
    resource,
    _id: ids && { $in: ids },
    externalId: { $in: externalIds },
  };
  if (!isByContent(subject)) return collection.distinct('externalId', filter, { hint: 'external_key' });
  const among = await collection.distinct('_id', filter, { hint: 'external_key' });
  return among.length === 0 ? [] : externalIdsAmong(archive, { ...subject, ids: among });
}

export async function externalIdsAmong(archive: Archive, subject: Subject): Promise<string[]> {
  const scan = await eventScan(archive, subject, { steady: true });
  const matching: string[] = [];
  for await (const batch of batchesOf<EventDoc>(scan, BULK_BATCH, { externalId: 1 }))
    matching.push(...batch.map(({ externalId }) => externalId));
  return matching;
}
