import type { ObjectId } from 'mongodb';
import { deleteBodies } from '../../db/bodies.js';
import { firstIdAt, idAt } from '../../db/ids.js';
import type { Store } from '../../db/store.js';
import { deliveries, deliveryQueue } from '../../deliveries/deliveries.js';
import { events, type EventDoc } from '../../events/events.js';
import { passOnStreakKeys } from '../../queue/worker/streak-claims.js';

/** A younger note may belong to an erasure that is still at work. */
const ABANDONED_AFTER_MS = 60_000;

const notes = (store: Store) => store.collection<{ _id: ObjectId; eventIds: ObjectId[] }>('erasing');

/** Deletes what erased events have outside their own documents. Gives how many deliveries that was. */
export async function deleteRemains(
  store: Store,
  erased: Pick<EventDoc, '_id' | 'bodyIds'>[],
): Promise<number> {
  const { deletedCount } = await deliveries(store).deleteMany({
    eventId: { $in: erased.map(({ _id }) => _id) },
  });
  if (deletedCount > 0) await passOnStreakKeys(store, deliveryQueue);
  const bodyIds = erased.flatMap(({ bodyIds = [] }) => bodyIds);
  if (bodyIds.length > 0) await deleteBatches(store, bodyIds);
  return deletedCount;
}

/** Deletes bodies stored apart. Where one held a batch, its other events keep their own items. */
export async function deleteBatches(store: Store, bodyIds: ObjectId[]): Promise<void> {
  const users = { bodyIds: { $in: bodyIds } };
  await events(store).updateMany(users, { $unset: { batch: '' } }, { hint: 'bodies' });
  await deleteBodies(store, 'bodies', bodyIds);
  await events(store).updateMany(users, { $pullAll: { bodyIds } }, { hint: 'bodies' });
}

/** An event that has lost its payload matches no search by content, so after a crash only this note leads to it. */
export async function noteErasing(store: Store, eventIds: ObjectId[]): Promise<() => Promise<void>> {
  const _id = idAt(store.clock.now());
  // The erasure's own write follows it, and makes it durable.
  const unjournaled = { writeConcern: { w: 1, journal: false } };
  await notes(store).insertOne({ _id, eventIds }, unjournaled);
  return async () => {
    await notes(store).deleteOne({ _id }, unjournaled);
  };
}

/** Deletes the remains that interrupted erasures left. It erases no event that is still whole. */
export async function finishErasures(store: Store): Promise<void> {
  const abandoned = { _id: { $lt: firstIdAt(store.clock.ago(ABANDONED_AFTER_MS)) } };
  for (const { eventIds } of await notes(store).find().toArray()) {
    const erased = { _id: { $in: eventIds }, erasedAt: { $exists: true } };
    const options = { projection: { bodyIds: 1 }, hint: '_id_' };
    await deleteRemains(store, await events(store).find(erased, options).toArray());
  }
  await notes(store).deleteMany(abandoned);
}
