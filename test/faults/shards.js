import { MinKey, MongoClient } from 'mongodb';
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { connect } from '../../dist/src/db/store.js';
import { shard } from '../../dist/src/gateway/shard.js';
import { startCluster } from '../support/cluster.js';
import { sendSigned } from '../support/signing.js';
import { CLI } from '../support/spawn.js';
import { until } from '../support/until.js';
import { callAdmin, connectTenants, statusesOf, untilMoreAcknowledged } from './steps.js';

const TENANTS = ['ada', 'bob', 'cyd', 'dan'];

const isUpdate = (field) => (entry) =>
  entry.op === 'update' && JSON.stringify(entry.command.u).includes(field);
const isWholeRead = ({ command }) => command.filter?._id?.$in && command.projection?.attempts === 0;

/** How each query of the hot path looks in a shard's profile of the events. */
const HOT_PATH = {
  insert: ({ op }) => op === 'insert',
  'duplicate look-up': ({ command }) => command.filter?.$or?.[0].externalId,
  claim: isUpdate('"state":"running"'),
  'read of a claim': (entry) => isWholeRead(entry) && entry.command.filter.lease,
  'check of the order': ({ command }) => command.filter?.$or?.[0].key,
  step: isUpdate('"steps"'),
  transaction: isUpdate('"done"'),
  outcome: isUpdate('"state":"processed"'),
  'event of a delivery': (entry) => isWholeRead(entry) && !entry.command.filter.lease,
};

/** While only `dan` sends, whose events are on `other`, none of the hot path may reach `config`. */
async function proveTargeting({ replicaSet: cluster, sender, db }) {
  const spread = sender.sourceOf;
  sender.sourceOf = () => 'shop/dan';
  await untilMoreAcknowledged(sender, 20);
  const othersWork = { state: { $in: ['pending', 'running'] }, tenant: { $ne: 'dan' } };
  const isIdle = async (name) => !(await db.collection(`hookkeep_${name}`).findOne(othersWork));
  await until('the others are done', async () => (await isIdle('events')) && isIdle('deliveries'));

  const [idle, busy] = ['config', 'other'].map((name) =>
    new MongoClient(cluster.shards[name].uri(db.databaseName)).db(),
  );
  const profileOf = (one) =>
    one
      .collection('system.profile')
      .find({ ns: `${db.databaseName}.hookkeep_events` })
      .toArray();
  const kindsIn = (profile) => Object.keys(HOT_PATH).filter((kind) => profile.some(HOT_PATH[kind]));
  try {
    await idle.createCollection('system.profile', { capped: true, size: 2 ** 25 });
    for (const one of [idle, busy]) await one.command({ profile: 2 });
    const seen = new Set();
    await until(
      'the busy shard has had every kind of query',
      async () => {
        for (const kind of kindsIn(await profileOf(busy))) seen.add(kind);
        return seen.size === Object.keys(HOT_PATH).length;
      },
      { everyMs: 500 },
    );
    for (const one of [idle, busy]) await one.command({ profile: 0 });

    const profile = await profileOf(idle);
    assert.deepEqual(kindsIn(profile), [], 'these reached a shard that has none of their events');
    const looks = [...profile, ...(await profileOf(busy))].filter(
      ({ command }) => command.pipeline?.[1]?.$group?.id,
    );
    const plans = new Set(looks.map(({ planSummary }) => planSummary.split(' ')[0]));
    assert.deepEqual([...plans], ['DISTINCT_SCAN'], 'the search for due work reads a whole backlog');
  } finally {
    await Promise.all([idle.client.close(), busy.client.close()]);
    sender.sourceOf = spread;
  }
}

/** A move gives up when it copies two events of one resource, each while it ran. The balancer too tries again. */
async function move({ replicaSet: cluster, db }, name, min) {
  let tries = 0;
  const command = { moveRange: `${db.databaseName}.hookkeep_${name}`, min, toShard: 'other' };
  await until(`a chunk of ${name} has moved`, () => (tries++, cluster.admin(command)));
  return tries;
}

/** The copies that the move leaves on `config` stay pending there, and must neither stall a resource nor be counted. */
async function moveWithBacklog(world, gateway) {
  const { sender, db } = world;
  assert.ok((await callAdmin(gateway, 'sources/shop/pause', {})).ok);
  const backlog = { idOwner: 'dan', state: 'pending' };
  await until(
    'there is a backlog',
    async () => (await db.collection('hookkeep_events').countDocuments(backlog)) > 5,
  );
  await move(world, 'events', { source: 'shop', idOwner: 'dan' });
  assert.ok((await callAdmin(gateway, 'sources/shop/resume', {})).ok);
  await untilMoreAcknowledged(sender, 20);
}

/** An erasure over both shards counts each event once, and the feed gives each once. */
async function operate({ db }, gateway, cursor) {
  const waiting = { resource: 'shop-aside', state: { $ne: 'ignored' } };
  await until('they are at rest', async () => !(await db.collection('hookkeep_events').findOne(waiting)));
  const ids = await db.collection('hookkeep_events').distinct('_id', { resource: 'shop-aside' });
  const erasure = await (await callAdmin(gateway, 'events/erase', { source: 'shop', ids })).json();
  assert.equal(erasure.erased, TENANTS.length, JSON.stringify(erasure));
  assert.equal(
    await db
      .collection('hookkeep_events')
      .countDocuments({ resource: 'shop-aside', body: { $exists: true } }),
    0,
  );
  const lines = await readFeed(gateway, `type=aside&cursor=${cursor}`);
  assert.deepEqual(lines.flatMap(({ event }) => event?.tenant ?? []).sort(), TENANTS);
}

async function readFeed(gateway, query) {
  const text = await (await callAdmin(gateway, `events/feed?${query}`)).text();
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export const shards = {
  // A cluster takes the CPU that other scenarios need to answer in time.
  alone: true,
  startDatabase: startCluster,
  async setUp({ replicaSet: cluster, db, fleet, sender, short }) {
    await cluster.admin({ enableSharding: db.databaseName, primaryShard: 'config' });
    // A cluster on one busy machine is slow, and a backlog or lost leases would only make the run long.
    if (short) sender.connections = 2;
    if (short) fleet.options.args.push('--same-thread');
    return { env: { CONFIG: 'newer', LEASE_MS: 6000 } };
  },

  async run(world) {
    const { replicaSet: cluster, fleet, sender, db, folder, short } = world;
    const [gateway] = fleet.serving;
    const more = () => untilMoreAcknowledged(sender, short ? 15 : 500);
    await connectTenants(gateway, TENANTS);
    const paths = ['pay', ...TENANTS.map((tenant) => `shop/${tenant}`)];
    sender.sourceOf = ({ body }) => paths[JSON.parse(body).record.slice(1) % paths.length];

    const env = { ...process.env, MONGODB_URI: cluster.uri(db.databaseName) };
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, 'shard'], { cwd: folder, env });
    assert.match(stdout, /hookkeep_events by \{"source":1,"idOwner":1\}/);
    const { cursor } = (await readFeed(gateway, 'type=aside')).at(-1);
    for (const tenant of TENANTS) {
      const send = () =>
        sendSigned(
          `${gateway.url}/hooks/shop/${tenant}`,
          { record: 'aside' },
          { id: 'aside', type: 'aside' },
        );
      await until('each tenant has an event with the same id', async () => (await send()).ok);
    }

    for (const idOwner of ['cyd', 'dan'])
      await cluster.admin({
        split: `${db.databaseName}.hookkeep_events`,
        middle: { source: 'shop', idOwner },
      });
    await moveWithBacklog(world, gateway);
    await proveTargeting(world);
    const tries =
      (await move(world, 'events', { source: 'shop', idOwner: 'cyd' })) +
      (await move(world, 'deliveries', { destination: new MinKey() }));
    await more();
    await operate(world, gateway, cursor);

    const refused = () => sender.answers.filter(({ status }) => status === 503).length;
    const [mongod, before] = [await cluster.shards.other.primary(), refused()];
    await mongod.kill();
    await until('senders get 503', () => refused() > before);
    await mongod.start();
    await cluster.shards.other.primary();
    await more();

    // The command can be repeated, and does what every start does.
    const store = await connect(env.MONGODB_URI);
    await shard(store, console).finally(() => store.close());
    assert.deepEqual(fleet.deaths, [], 'a gateway ended');
    assert.deepEqual(statusesOf(sender), ['200', '503']);
    return { 'tries for two moves at work': tries, refused: refused() };
  },
};
