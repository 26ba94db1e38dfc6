import { MongoClient } from 'mongodb';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { startEmbedded } from '../../dist/src/local-db/embedded.js';
import { hmac } from '../../providers/index.js';
import { connect } from '../../src/db/store.js';
import { createGateway, outbox, PermanentError } from '../../src/index.js';
import { requireSdk } from '../sdks/index.js';
import { emptyDatabase, freshDatabase, SECRET, signedHeaders } from '../support/gateway.js';
import { makeProject } from '../support/process.js';
import { GATEWAY_ENV } from '../support/spawn.js';

/** Plain reads and writes. Before adding one, look it up in Atlas's list of what its shared tiers refuse. */
const ORDINARY_COMMANDS =
  `abortTransaction aggregate commitTransaction count createIndexes delete endSessions find
  findAndModify getMore hello insert killCursors listIndexes update`.split(/\s+/);
const REFUSED_BY_ATLAS =
  /"\$(where|function|accumulator|currentOp|listSessions|planCacheStats)"|noCursorTimeout/;

/** Uses every route and job through a strict client, and expects the server to refuse nothing. */
async function expectAllToWork(uri) {
  const env = { ...GATEWAY_ENV, HOOKKEEP_LOG_LEVEL: 'silent', HOOKKEEP_DATA_DIR: makeProject() };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const serverApi = { version: '1', strict: true, deprecationErrors: true };
  const client = new MongoClient(uri, { serverApi, monitorCommands: true });
  const faults = new Set();
  client.on('commandStarted', ({ commandName, command }) => {
    if (!ORDINARY_COMMANDS.includes(commandName) || REFUSED_BY_ATLAS.test(JSON.stringify(command)))
      faults.add(`not known to work on Atlas: ${commandName}`);
  });
  // Duplicate keys and write conflicts are how races are settled.
  client.on(
    'commandFailed',
    ({ failure }) => [11_000, 112].includes(failure.code) || faults.add(failure.message),
  );

  const handlers = {
    paid: async (_event, { superseded, transaction }) => {
      await superseded();
      await transaction(({ db, session }) => db.collection('paid').insertOne({}, { session }));
    },
    bad: () => Promise.reject(new PermanentError('no')),
  };
  const pay = hmac({ secrets: [SECRET], resource: () => 'one', handlers, forward: ['app'] });
  const app = {
    url: 'http://127.0.0.1:1/',
    secrets: [`whsec_${Buffer.alloc(24).toString('base64')}`],
    retry: [],
  };
  const gateway = await createGateway({ sources: { pay, own: outbox() }, destinations: { app } }, { client });
  onTestFinished(() => gateway.stop().then(() => client.close()));

  const send = async (payload, signing) => {
    const body = JSON.stringify(payload);
    const init = { method: 'POST', body, headers: signedHeaders(body, signing) };
    return (await gateway.fetch(new Request('http://localhost/hooks/pay', init))).status;
  };
  async function admin(path, method = 'GET', body) {
    const headers = { authorization: `Bearer ${GATEWAY_ENV.HOOKKEEP_ADMIN_TOKEN}` };
    const init = { method, headers, body: body && JSON.stringify(body) };
    const response = await gateway.adminFetch(new Request(`http://localhost${path}`, init));
    const text = await response.text();
    if (response.status >= 500) faults.add(`${method} ${path}: ${text}`);
    return response.headers.get('content-type')?.startsWith('application/json') ? JSON.parse(text) : text;
  }
  const list = async (what) => (await admin(`/api/${what}`)).items ?? [];

  const statuses = [
    await send({ n: 1 }, { id: 'a', type: 'paid' }),
    await send({ n: 1 }, { id: 'a', type: 'paid' }),
    await send({ n: 2 }, { id: 'a', type: 'paid' }),
    await send({ text: 'x'.repeat(2 ** 21) }, { type: 'bad' }),
    await send({ n: 3 }, { secret: 'wrong' }),
  ];
  expect(statuses).toEqual([200, 200, 200, 200, 401]);
  await gateway.start();
  await client.withSession((session) =>
    session.withTransaction(() => gateway.publish('own', { type: 'made', payload: {} }, { session })),
  );
  const done = () =>
    Promise.all(['events?state=processed', 'events?state=failed', 'deliveries?state=failed'].map(list));
  await expect
    .poll(async () => faults.size > 0 || (await done()).every((items) => items.length > 0))
    .toBe(true);
  expect([...faults]).toEqual([]);
  expect(await client.db().collection('paid').countDocuments()).toBe(1);

  // From the OpenAPI document, so that a new route is tried too. Reads come first, and erasure last.
  const { paths } = await admin('/api/openapi.json');
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  );
  const rank = ([method, path]) =>
    Number(method !== 'GET') + Number(/dismiss|disable|pause/.test(path)) + 2 * /erase/.test(path);
  for (const [method, route] of routes.toSorted((a, b) => rank(a) - rank(b))) {
    const kind = route.split('/')[2];
    const named = { sources: 'pay', destinations: 'app' }[kind];
    const value = route.includes('{') && (named ?? (await list(kind))[0]?.id ?? '0'.repeat(24));
    const path = route.replace(/\{\w+\}/g, value);
    if (method === 'GET')
      for (const query of ['', '?source=pay', '?type=pa*', '?resource=one', '?contains=n'])
        await admin(path + query);
    else
      for (const body of [{}, { source: 'pay' }, { destination: 'app' }, { source: 'pay', resource: 'one' }])
        await admin(path, method, body);
  }
  const erased = () =>
    client
      .db()
      .collection('hookkeep_events')
      .countDocuments({ erasedAt: { $exists: true } });
  expect([...faults]).toEqual([]);
  expect(await erased()).toBeGreaterThan(0);
}

test('a client with serverApi.strict can do everything', () => expectAllToWork(freshDatabase()));

const mongod7 = process.env.HOOKKEEP_TEST_MONGOD_7;
test.skipIf(!mongod7)('so can one on MongoDB 7.0', async () => {
  vi.stubEnv('HOOKKEEP_MONGOD', mongod7);
  const database = await startEmbedded(mkdtempSync(join(inject('scratch'), 'mongodb-7-')));
  onTestFinished(() => database.stop());
  const uri = database.uri.replace('/?', '/app?');
  const client = new MongoClient(uri);
  const { version } = await client
    .db()
    .command({ buildInfo: 1 })
    .finally(() => client.close());
  expect(version).toMatch(/^7\.0\./);
  await expectAllToWork(uri);
});

test('distinct gives each value once, from lists too', async () => {
  const store = await connect(emptyDatabase());
  onTestFinished(() => store.close());
  const things = store.collection('things');
  await things.insertMany([{ tag: ['b', 'a'] }, { tag: 'b' }, { tag: [] }, {}, { tag: 'c', hidden: true }]);
  expect(await things.distinct('tag', { hidden: { $ne: true } }, { hint: '_id_' })).toEqual(['a', 'b']);
});

test('a client from version 6 of the driver is refused at once', async () => {
  const client = new (requireSdk('mongodb6').MongoClient)(emptyDatabase());
  onTestFinished(() => client.close());
  await expect(createGateway({ sources: { own: outbox() } }, { client })).rejects.toThrow(
    /version 6 of the mongodb driver, and hookkeep needs version 7/,
  );
});
