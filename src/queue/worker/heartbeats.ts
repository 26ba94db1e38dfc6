import type { ObjectId } from 'mongodb';
import type { Store } from '../../db/store.js';

/** What a worker tells the others of itself. */
export interface Presence {
  startedAt: Date;
  /** For each lane that the roster covers, a digest of this worker's config. */
  configs: { lane: string; digest: string }[];
}

interface Heartbeat {
  leases: ObjectId[];
  leaseMs: number;
  sequence: number;
  presence?: Presence | undefined;
}

/** A worker has one for its leases and one for its presence. Leases are renewed here, as a write to the entry would abort its handler's transaction. */
interface HeartbeatDoc extends Heartbeat {
  _id: ObjectId;
  renewedAt: Date;
  /** Format 1's workers leave it out. */
  format?: number;
}

const heartbeats = (store: Store) => store.collection<HeartbeatDoc>('leases');

/** Throws if a newer heartbeat landed first, whose leases this one's list could lack. */
export async function writeHeartbeat(store: Store, worker: ObjectId, heartbeat: Heartbeat): Promise<void> {
  const older = { _id: worker, sequence: { $lt: heartbeat.sequence } };
  const update = { $set: { ...heartbeat, format: 2 }, $currentDate: { renewedAt: true as const } };
  await heartbeats(store).updateOne(older, update, { upsert: true });
}

/** Strikes off the workers whose heartbeat was too old at `now`, and gives the leases of the rest. */
export async function sweepHeartbeats(store: Store, now: Date): Promise<ObjectId[]> {
  const all = await heartbeats(store)
    .find({}, { projection: { presence: 0 } })
    .toArray();
  const isLive = ({ renewedAt, leaseMs }: HeartbeatDoc) => renewedAt.getTime() + leaseMs >= now.getTime();
  const dead = all.filter((doc) => !isLive(doc)).map(({ _id, renewedAt }) => ({ _id, renewedAt }));
  if (dead.length > 0) await heartbeats(store).deleteMany({ $or: dead });
  return all.filter(isLive).flatMap(({ leases }) => leases);
}

/** Only one that has lately held work: an idle one writes no heartbeat. */
export async function hasFormat1Worker(store: Store): Promise<boolean> {
  const $expr = { $gte: [{ $add: ['$renewedAt', '$leaseMs'] }, '$$NOW'] };
  return (await heartbeats(store).findOne({ format: { $exists: false }, $expr })) !== null;
}

/** The workers that started after `startedAt` and are not struck off, the earliest first. */
export async function readLaterWorkers(store: Store, startedAt: Date): Promise<Presence[]> {
  const later = { 'presence.startedAt': { $gt: startedAt } };
  const docs = await heartbeats(store)
    .find(later, { projection: { presence: 1 }, sort: { 'presence.startedAt': 1, _id: 1 } })
    .toArray();
  return docs.map(({ presence }) => presence!);
}

/** Whether a worker has another digest for one of these lanes. */
export async function anyWorkerDiffers(store: Store, { configs }: Presence): Promise<boolean> {
  if (configs.length === 0) return false;
  const $or = configs.map(({ lane, digest }) => ({ lane, digest: { $ne: digest } }));
  return (await heartbeats(store).findOne({ 'presence.configs': { $elemMatch: { $or } } })) !== null;
}
