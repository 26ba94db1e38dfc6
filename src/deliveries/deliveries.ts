import type { IndexDescription, ObjectId } from 'mongodb';
import { events, type EventDoc } from '../events/events.js';
import { idAt } from '../db/ids.js';
import type { Attempt, QueueEntry } from '../queue/entry.js';
import { present } from '../db/indexes.js';
import { MADE_AT_RUN_TIME } from '../queue/lane-names.js';
import { defineQueue } from '../queue/queue.js';
import { homesOf } from '../db/shards/homes.js';
import type { Store } from '../db/store.js';

export const DELIVERY_STATES = ['pending', 'running', 'delivered', 'ignored', 'failed'] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];

export interface DeliveryAttempt extends Attempt {
  status?: number | undefined;
  /** The start of the reply's body. */
  reply?: string | undefined;
  /** Where an endpoint's request went, without credentials. */
  url?: string | undefined;
  replay?: boolean | undefined;
}

/** One event on its way to one destination. It holds no body: each attempt reads the event's. */
export interface DeliveryDoc
  extends QueueEntry, Pick<EventDoc, 'source' | 'type' | 'externalId' | 'account' | 'resource'> {
  state: DeliveryState;
  eventId: ObjectId;
  destination: string;
  /** The event's, and also the time in `_id`. */
  receivedAt: Date;
  createdAt: Date;
  attempts?: DeliveryAttempt[];
  /** When the destination first accepted it. A replay does not move this. */
  deliveredAt?: Date;
  /** `deliveredAt` is more than `ON_TIME_MS` after `createdAt`. */
  late?: true;
  /** The time that the destination, or an envelope's refetch, has asked it to wait so far. */
  postponedMs?: number;
  /** An operator asked for the coming attempts. */
  replay?: boolean;
  /** Its place in the queue, while it is set aside for its source's pause. */
  dueBeforePause?: Date | undefined;
}

export const ON_TIME_MS = 86_400_000;

export const deliveryQueue = defineQueue<DeliveryDoc>({
  name: 'deliveries',
  lane: 'destination',
  doneState: 'delivered',
});

/** It got a 2xx, and was then sent again without one so far. */
export const RESENT = {
  deliveredAt: present,
  state: { $in: DELIVERY_STATES.filter((state) => state !== 'delivered') },
};

export const DELIVERY_INDEXES: Record<string, IndexDescription[]> = {
  deliveries: [
    { name: 'event', key: { eventId: 1, destination: 1 }, unique: true },
    ...deliveryQueue.indexes,
    // Gives the share delivered on time without reading the deliveries that were.
    { name: 'late', key: { destination: 1, _id: 1 }, partialFilterExpression: { late: present } },
    { name: 'resent', key: { destination: 1, _id: 1, state: 1 }, partialFilterExpression: RESENT },
    // Finds the pulled deliveries whose lease has run out.
    { name: 'lent', key: { leaseEndsAt: 1 }, partialFilterExpression: { leaseEndsAt: present } },
    // Finds what has just fallen due, however many endpoints wait for a retry.
    {
      name: 'endpoints_due',
      key: { state: 1, dueAt: 1, destination: 1 },
      partialFilterExpression: { state: 'pending', destination: MADE_AT_RUN_TIME },
    },
    // Finds what a source's pause has held, when it is resumed.
    {
      name: 'set_aside',
      key: { source: 1, dueBeforePause: 1 },
      partialFilterExpression: { dueBeforePause: present },
    },
  ],
};

export const deliveries = (store: Store) => store.collection<DeliveryDoc>('deliveries');

/** How long the first pending delivery to any endpoint has been due. `undefined` if there is none. */
export async function overdueMsOfEndpoints(store: Store): Promise<number | undefined> {
  const first = await deliveries(store).findOne(
    { state: 'pending', destination: MADE_AT_RUN_TIME },
    { projection: { _id: 0, dueAt: 1 }, sort: { dueAt: 1 }, hint: 'endpoints_due' },
  );
  return first ? Math.max(0, store.clock.since(first.dueAt!)) : undefined;
}

export function newDelivery(event: EventDoc, destination: string, now: Date): DeliveryDoc {
  const { source, tenant, idOwner, type, externalId, account, resource, receivedAt, size } = event;
  const key = event.key ?? event.streakKey;
  return {
    _id: idAt(receivedAt),
    state: 'pending',
    dueAt: now,
    eventId: event._id,
    destination,
    source,
    tenant,
    idOwner,
    type,
    externalId,
    account,
    resource,
    // Two sources can use one resource id for different things.
    key: key && source + key,
    size,
    receivedAt,
    createdAt: now,
  };
}

/** The event of each delivery, in order. `undefined` for one that was deleted. */
export async function findEventsToSend(
  store: Store,
  toSend: DeliveryDoc[],
): Promise<(EventDoc | undefined)[]> {
  const ids = toSend.map(({ eventId }) => eventId);
  const options = { projection: { attempts: 0 }, hint: '_id_', batchSize: ids.length + 1 };
  const docs = await events(store)
    .find({ _id: { $in: ids }, ...homesOf(store, 'events', toSend) }, options)
    .toArray();
  const byId = new Map(docs.map((doc) => [doc._id.toHexString(), doc]));
  return ids.map((id) => byId.get(id.toHexString()));
}
