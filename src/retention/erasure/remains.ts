import type { ObjectId } from 'mongodb';
import { deleteBodies } from '../../db/bodies.js';
import { firstIdAt, idAt } from '../../db/ids.js';
import type { Store } from '../../db/store.js';
import { deliveries } from '../../deliveries/deliveries.js';
import { events, type EventDoc } from '../../events/events.js';

/** A younger note may belong to an erasure that is still at work. */
const ABANDONED_AFTER_MS = 60_000;

const notes = (store: Store) => store.collection<{ _id: ObjectId; eventIds: ObjectId[] }>('erasing');

/**
 * Deletes what erased events have outside their own documents. Gives how many deliveries that was, and the events that
 * still have one, which a worker needs until its streak is over.
 */
export async function deleteRemains(store: Store, erased: Pick<EventDoc, '_id' | 'bodyIds'>[]) {
  const theirs = { eventId: { $in: erased.map(({ _id }) => _id) } };
  const { deletedCount } = await deliveries(store).deleteMany({ ...theirs, endsStreak: { $exists: false } });
  const bodyIds = erased.flatMap(({ bodyIds = [] }) => bodyIds);
  if (bodyIds.length > 0) await deleteBatches(store, bodyIds);
  const left = await deliveries(store)
    .find(theirs, { projection: { eventId: 1 } })
    .toArray();
  return { deleted: deletedCount, unfinished: left.map(({ eventId }) => eventId) };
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
  const abandoned = { $lt: firstIdAt(store.clock.ago(ABANDONED_AFTER_MS)) };
  const stillNeeded: ObjectId[] = [];
  for (const { _id, eventIds } of await notes(store).find().toArray()) {
    const erased = { _id: { $in: eventIds }, erasedAt: { $exists: true } };
    const options = { projection: { bodyIds: 1 }, hint: '_id_' };
    const { unfinished } = await deleteRemains(store, await events(store).find(erased, options).toArray());
    if (unfinished.length > 0) stillNeeded.push(_id);
  }
  await notes(store).deleteMany({ _id: { ...abandoned, $nin: stillNeeded } });
}
