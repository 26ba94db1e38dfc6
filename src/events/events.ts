import type { ClientSession, ObjectId } from 'mongodb';
import type { Origin } from '../plugin/handler.js';
import type { BodyRef, StoredBody } from '../db/bodies.js';
import type { Attempt, QueueEntry } from '../queue/entry.js';
import { defineQueue } from '../queue/queue.js';
import type { Settings } from '../config/resolve.js';
import type { SourceSettings } from '../config/source.js';
import { homeOf } from '../db/shards/homes.js';
import type { Store } from '../db/store.js';
import type { HeaderPairs } from '../requests/headers.js';
import { sameIdentity, type Identity } from '../sources/scope.js';
import type { Terms } from './find/terms.js';
import type { StoredStep } from './steps.js';
import { sealRecord } from '../db/sealed-records.js';

export const EVENT_STATES = ['pending', 'running', 'processed', 'ignored', 'failed'] as const;
export type EventState = (typeof EVENT_STATES)[number];

export interface EventAttempt extends Attempt {
  /** The pattern of the handler that did not succeed. */
  handler?: string | undefined;
  replay?: boolean | undefined;
}

export interface EventDoc extends QueueEntry {
  state: EventState;
  source: string;
  /** The tenant, where each has ids of its own: see `identityOf`. Absent otherwise. */
  idOwner: string | undefined;
  externalId: string;
  type: string;
  account?: string | undefined;
  resource?: string | undefined;
  origin: Origin;
  /** The provider's time, or else `receivedAt`. See `hasOwnTime`. */
  occurredAt: Date;
  /** `occurredAt` is the provider's, though it equals `receivedAt`. */
  timed?: true | undefined;
  /** Its step in a life cycle. */
  rank?: number | undefined;
  recipient?: string | undefined;
  /** What `mentions` finds it by. Absent once erased. */
  terms?: Terms | undefined;
  /** A second unique key, shared with the same event in another form. */
  twinKey?: string | undefined;
  /** An earlier event with the same guessed id. */
  repeatOf?: ObjectId | undefined;
  /** What sets its `idempotencyKey` apart from those of other events that had its hash. */
  occurrence?: string | undefined;
  /** For a guessed id, the reject and the place in it that the event was recovered from. */
  recoveredFrom?: string | undefined;
  /** Also the time in `_id`. */
  receivedAt: Date;
  headers: HeaderPairs;
  /** Absent for `POST`. */
  method?: string | undefined;
  /** With its `?`. */
  query?: string | undefined;
  /** The event's own bytes: the request's as received, or of a batch, its item. Absent once erased. */
  body?: StoredBody;
  /** `body` is UTF-8 JSON made by the gateway, whatever the headers say. */
  json?: true | undefined;
  /** The request that the event was split from, as received. */
  batch?: BodyRef | undefined;
  /** The ids in `body` and `batch`. */
  bodyIds?: ObjectId[] | undefined;
  /** Of the event's bytes, where the signature does not tie them to the id. */
  digest?: Buffer | undefined;
  /** Until when an id that was made from the content blocks duplicates. */
  keyExpiresAt?: Date | undefined;
  secretId?: string | undefined;
  /** The span under which its attempts and deliveries go. */
  traceparent?: string | undefined;
  attempts?: EventAttempt[];
  /** The patterns of the handlers that have run. */
  done?: string[];
  /** Those of `done` that are known to have committed no unnamed transaction. Format 1 does not tell. */
  doneWithoutCommit?: string[];
  steps?: StoredStep[];
  /** Until it has succeeded: the one handler that an operator replayed, and the state that the event was in. */
  alone?: { handler: string; was: EventState; fromStart: boolean } | null;
  /** True while its deliveries are still to be made, and false once they are. If absent, its run makes them. */
  unrouted?: boolean | undefined;
  /** The destinations that a filter has kept it from, by its answer or by throwing. A replay asks again. */
  filteredFrom?: string[] | undefined;
  /** The filters that blocked their thread on it. Until it has ended they count as having thrown. */
  stoppedFilters?: string[];
  /** The lease under which a handler ignores its timeout, and cannot be stopped. */
  stuckUnder?: ObjectId;
  /** It goes to every tenant's endpoints. */
  broadcast?: true | undefined;
  /** When an operator erased the event's content. */
  erasedAt?: Date;
}

export const spanAttributes = ({ _id, source, type }: Pick<EventDoc, '_id' | 'source' | 'type'>) => ({
  'hookkeep.source': source,
  'hookkeep.event.id': _id.toHexString(),
  'hookkeep.event.type': type,
});

export const events = (store: Store) => store.collection<EventDoc>('events');

export const eventQueue = defineQueue<EventDoc>({ name: 'events', lane: 'source', doneState: 'processed' });

export type ClaimedEvent = Pick<EventDoc, '_id' | 'lease' | 'source' | 'idOwner'>;

/** Matches the event while this worker has its lease. */
export function stillHeld(store: Store, doc: ClaimedEvent) {
  return { _id: doc._id, lease: doc.lease, ...homeOf(store, 'events', doc) };
}

/** Whether the source's events are flagged `unrouted`. With no handlers, its deliveries have nothing to wait for. */
export function routesAhead({ forward, toEndpoints, handlers }: SourceSettings): boolean {
  return (forward.length > 0 || toEndpoints === true) && handlers.length > 0;
}

export const namesRoutedAhead = ({ sources }: Settings) =>
  [...sources.values()].filter(routesAhead).map(({ name }) => name);

export async function findKnownEvent(
  store: Store,
  { externalId, ...identity }: Identity & Pick<EventDoc, 'externalId'>,
) {
  return events(store).findOne<Pick<EventDoc, '_id' | 'digest' | 'keyExpiresAt'>>(
    { externalId, ...sameIdentity(identity) },
    { projection: { digest: 1, keyExpiresAt: 1 } },
  );
}

/** Also where only their keys are left. */
export async function hasEventsOf(store: Store, source: string): Promise<boolean> {
  const options = { hint: 'state' };
  const states = await events(store).distinct('state', {}, options);
  return (await events(store).findOne({ state: { $in: states }, source }, options)) !== null;
}

/** Frees a content-made id for a new event. The old event stays, under the id with a suffix. */
export async function retireExternalId(
  store: Store,
  _id: ObjectId,
  { externalId, ...identity }: Identity & Pick<EventDoc, 'externalId'>,
): Promise<void> {
  await events(store).updateOne(
    { _id, externalId, ...sameIdentity(identity) },
    { $set: { externalId: `${externalId}~${_id.toHexString()}` } },
  );
}

/** An upsert, because a duplicate-key error would abort the caller's transaction. Gives the stored event's id. */
export async function insertEventInSession(
  store: Store,
  doc: EventDoc,
  session: ClientSession,
): Promise<ObjectId> {
  const stored = await events(store).findOneAndUpdate(
    { externalId: doc.externalId, ...sameIdentity(doc) },
    { $setOnInsert: sealRecord(store.sealer, 'events', doc) },
    { session, upsert: true, returnDocument: 'after', projection: { _id: 1 } },
  );
  return stored!._id;
}

/** From the index alone, so some may be another source's or account's. */
export function findLaterEventIds(store: Store, resource: string, after: ObjectId, limit: number) {
  const options = { projection: { _id: 1 }, hint: 'resource', limit, batchSize: limit + 1 };
  return events(store)
    .find({ resource, _id: { $gt: after } }, options)
    .map(({ _id }) => _id)
    .toArray();
}
