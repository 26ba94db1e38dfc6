import { MongoClient } from 'mongodb';
import { randomUUID } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { until } from './until.js';

/** The URIs that this worker's earlier tests gave back. */
const idle = [];

/** Clears up after all of this worker's tests, since a connection costs more than its commands. */
let janitor;
const toClear = (uri) => (janitor ??= new MongoClient(inject('mongoUri'))).db(new URL(uri).pathname.slice(1));

/** Its connections are named after it. */
function unusedUri() {
  const name = `t${randomUUID().slice(0, 13)}`;
  return inject('mongoUri').replace('/?', `/${name}?appName=${name}&`);
}

/** The server carries out a write that has reached it even if its client has since closed, or was killed. */
async function isLeftAlone({ client, databaseName }) {
  const mayWrite = { appName: databaseName, op: { $ne: 'getmore' }, 'command.hello': { $exists: false } };
  const pipeline = [{ $currentOp: { idleConnections: true } }, { $match: mayWrite }, { $limit: 1 }];
  const hasNone = async () => (await client.db('admin').aggregate(pipeline).toArray()).length === 0;
  return until('its clients are gone', hasNone, { limitMs: 1000, everyMs: 20 }).catch(() => false);
}

/** The URI of a database that does not exist yet. It is dropped afterwards, or mongod would run out of files. */
export function freshDatabase() {
  const uri = unusedUri();
  onTestFinished(() => toClear(uri).dropDatabase());
  return uri;
}

/**
 * The URI of a database with no documents. It may have an earlier gateway's indexes, which are most of the cost of
 * a start. A test that adds an index, or looks at which collections exist, needs `freshDatabase`.
 */
export function emptyDatabase() {
  const uri = idle.pop() ?? unusedUri();
  const db = toClear(uri);
  onTestFinished(async ({ task }) => {
    // A test that timed out may still be writing.
    if (task.result.state === 'fail' || !(await isLeftAlone(db))) return db.dropDatabase();
    const kept = [];
    for (const { name, options } of await db.listCollections().toArray()) {
      if (name.startsWith('hookkeep_') && Object.keys(options).length === 0) kept.push(name);
      else await db.dropCollection(name);
    }
    for (const name of await withDocuments(db, kept))
      await db.collection(name).deleteMany({}, { writeConcern: { w: 1 } });
    idle.push(uri);
  });
  return uri;
}

function withDocuments(db, names) {
  const nameIfAny = (coll) => ({ $unionWith: { coll, pipeline: [{ $limit: 1 }, { $project: { coll } }] } });
  return db
    .collection('none')
    .aggregate(names.map(nameIfAny))
    .map(({ coll }) => coll)
    .toArray();
}

/** A connection that is closed when the test ends. */
export function openDatabase(uri) {
  const client = new MongoClient(uri, { promoteBuffers: true });
  onTestFinished(() => client.close());
  return client.db();
}

/** Copies the gateway's events. Gives a function that puts them back as they were, for when none is running. */
export async function snapshotEvents(db) {
  const events = db.collection('hookkeep_events');
  const docs = await events.find().toArray();
  return async () => {
    await events.deleteMany({});
    if (docs.length > 0) await events.insertMany(docs);
  };
}
