import type { Store } from '../db/store.js';

export interface StoredSecret {
  id: string;
  /** See `seal`. */
  sealed: Buffer;
  createdAt: Date;
  expiresAt?: Date | undefined;
}

/** A value that is refused although a config has it. */
export interface RetiredSecret {
  id: string;
  retiredAt: Date;
  salt: Buffer;
  digests: Buffer[];
  /** Only to explain a request that is still signed with it. Absent without an encryption key. */
  sealed?: Buffer | undefined;
}

/** What the processes share about a source. */
export interface SourceDoc {
  _id: string;
  firstStartedAt: Date;
  /** See `saltSecretIds`. */
  salt?: string;
  paused?: boolean;
  /** See fences.ts. */
  fence?: { paused: boolean; holds: boolean; at: Date };
  /** By the config of the worker that started last. */
  routesAhead?: boolean;
  /** See `noteIdOwners`. */
  tenantsOwnIds?: boolean;
  idOwnersChangedAt?: Date | undefined;
  secrets?: StoredSecret[];
  retired?: RetiredSecret[];
  /** When a request last passed verification and was stored, or already known. */
  lastAcceptedAt?: Date;
  /** When each secret, by id, last verified a request. */
  secretsUsedAt?: Record<string, Date>;
}

export const sources = (store: Store) => store.collection<SourceDoc>('sources');

export async function registerSources(store: Store, names: string[]): Promise<void> {
  const update = { $min: { firstStartedAt: store.clock.now() } };
  await sources(store).bulkWrite(
    names.map((_id) => ({ updateOne: { filter: { _id }, update, upsert: true } })),
  );
}

/** `paused` is an operator's doing, whatever a fence has set. */
export async function readSources(store: Store): Promise<SourceDoc[]> {
  const docs = await sources(store).find({}, { batchSize: 10_000 }).toArray();
  return docs.map((doc) => (doc.fence?.paused === false ? { ...doc, paused: false } : doc));
}

export async function setPaused(store: Store, _id: string, paused: boolean): Promise<void> {
  const fence = { $cond: ['$fence', { $mergeObjects: ['$fence', { paused }] }, '$$REMOVE'] };
  await sources(store).updateOne({ _id }, [{ $set: { paused: { $or: [paused, '$fence'] }, fence } }]);
}

/** So that a process with an older config flags the events that it stores. */
export async function noteRoutingAhead(store: Store, all: string[], ahead: string[]): Promise<void> {
  await sources(store).bulkWrite([
    { updateMany: { filter: { _id: { $in: all, $nin: ahead } }, update: { $unset: { routesAhead: '' } } } },
    { updateMany: { filter: { _id: { $in: ahead } }, update: { $set: { routesAhead: true } } } },
  ]);
}

/** False if the source already has `most`. */
export async function addStoredSecret(store: Store, _id: string, secret: StoredSecret, most: number) {
  const hasRoom = { _id, [`secrets.${most - 1}`]: { $exists: false } };
  return (await sources(store).updateOne(hasRoom, { $push: { secrets: secret } })).matchedCount === 1;
}

/** In one write, so that no process sees one copy of a value gone and another still live. */
export async function retireSecrets(store: Store, _id: string, ids: string[], retired?: RetiredSecret) {
  const update = { $pull: { secrets: { id: { $in: ids } } }, ...(retired && { $push: { retired } }) };
  await sources(store).updateOne({ _id }, update);
}

/** For requests that were verified after they came, which say nothing of when the source last accepted one. */
export async function noteSecretsUsed(store: Store, _id: string, ids: string[]): Promise<void> {
  const used = Object.fromEntries(ids.map((id) => [`secretsUsedAt.${id}`, store.clock.now()]));
  if (ids.length > 0) await sources(store).updateOne({ _id }, { $max: used });
}
