import type { Collection, IndexDescription } from 'mongodb';
import pLimit from 'p-limit';
import { INDEXES } from './indexes.js';
import { unlessAbsent } from '../db/absent.js';
import { indexesOnShards } from '../db/shards/keys.js';
import type { Store } from '../db/store.js';
import type { Logger } from '../telemetry/logger.js';

/**
 * Step n turns format n into n + 1. Several processes can run a step at once, and a killed one
 * runs it again, so each must be safe to repeat. A released step never changes, and reads nothing that does.
 */
const MIGRATIONS: ((store: Store) => Promise<void>)[] = [
  // An empty database has nothing to convert.
  async () => {},
  // Format 2 only adds, but format 1's code would let waiting conflicts expire, and miss the retries of newer ids.
  async () => {},
];

export const FORMAT_VERSION = MIGRATIONS.length;

/** Each takes a connection, and the server builds no more than three at once. */
const BUILDS_AT_ONCE = 3;
const FIRST_NOTICE_MS = 5000;
const NOTICE_EVERY_MS = 30_000;

const meta = (store: Store) => store.collection<{ _id: string; version?: number; sharded?: true }>('meta');

/** 0 for an empty database. Throws for a format newer than this release knows. */
export async function readFormatVersion(store: Store): Promise<number> {
  const version = (await meta(store).findOne({ _id: 'format' }))?.version ?? 0;
  if (version <= FORMAT_VERSION) return version;
  throw new Error(
    `The database "${store.db.databaseName}" has format ${version}, and this hookkeep reads up to ` +
      `${FORMAT_VERSION}. Upgrade hookkeep; nothing was changed.`,
  );
}

export async function migrate(store: Store, log: Logger): Promise<void> {
  const found = await readFormatVersion(store);
  for (let version = found; version < FORMAT_VERSION; version++) {
    await MIGRATIONS[version]!(store);
    await meta(store).updateOne({ _id: 'format' }, { $max: { version: version + 1 } }, { upsert: true });
  }
  // At every start: the promises rest on the unique indexes, which a dropped collection or a partial restore loses.
  const isSharded = (await meta(store).findOne({ _id: 'format' }))?.sharded;
  await createIndexes(store, log, isSharded ? await shardedIndexes(store) : INDEXES);
  await dropReplacedIndexes(store);
}

/** It goes with the data, so that a dump of shards also opens on a replica set. */
export async function markSharded(store: Store): Promise<void> {
  await meta(store).updateOne({ _id: 'format' }, { $set: { sharded: true } });
}

async function shardedIndexes(store: Store): Promise<typeof INDEXES> {
  const all = { ...INDEXES };
  for (const [name, indexes] of Object.entries(INDEXES)) {
    const { kept, added, relaxed } = indexesOnShards(name, indexes);
    // One that `hookkeep shard` has not come to yet is still unique, and would clash with its new definition.
    const built = relaxed.length > 0 ? await store.collection(name).indexes().catch(unlessAbsent) : [];
    all[name] = [
      ...kept,
      ...added,
      ...relaxed.filter((index) => !built?.some((one) => one.name === index.name)),
    ];
  }
  return all;
}

/** It asks first, since on a cluster even a drop of nothing locks the collection on every shard. */
export async function dropIndex(collection: Collection, name: string): Promise<void> {
  if (await collection.indexExists(name).catch(unlessAbsent))
    await collection.dropIndex(name).catch(unlessAbsent);
}

/** Format 1's allow a source one run, and so its tenants none of their own. Its workers hint neither. */
async function dropReplacedIndexes(store: Store): Promise<void> {
  const runs = store.collection('reconciliations');
  for (const name of ['one_leased', 'one_scheduled']) await dropIndex(runs, name);
}

export async function createIndexes(store: Store, log: Logger, wanted: typeof INDEXES): Promise<void> {
  const building = new Set<string>();
  const startedAt = performance.now();
  let timer = setTimeout(sayWhy, FIRST_NOTICE_MS);
  function sayWhy() {
    const collections = [...building].map((name) => store.collection(name).collectionName);
    log.warn(
      { collections, seconds: Math.round((performance.now() - startedAt) / 1000) },
      'waiting for MongoDB to build indexes, which takes a while on a large collection; the start then goes on',
    );
    timer = setTimeout(sayWhy, NOTICE_EVERY_MS);
  }
  const limit = pLimit(BUILDS_AT_ONCE);
  async function buildNoting(name: string, indexes: IndexDescription[]): Promise<void> {
    building.add(name);
    await build(store.collection(name), indexes);
    building.delete(name);
  }
  try {
    await Promise.all(Object.entries(wanted).map((each) => limit(buildNoting, ...each)));
  } finally {
    limit.clearQueue();
    clearTimeout(timer);
  }
}

/** A build can outlast the socket. It goes on in the server, and asking again waits for the same one. */
async function build(collection: Collection, indexes: IndexDescription[]): Promise<void> {
  try {
    await collection.createIndexes(indexes);
  } catch (error) {
    // By name, since the client can be from an application's own copy of the driver.
    if ((error as Error).name !== 'MongoNetworkTimeoutError') throw error;
    await build(collection, indexes);
  }
}
