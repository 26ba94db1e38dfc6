// Writes the dump of a new format version: npm run build && node test/formats/record.js
import { BSON, MongoClient } from 'mongodb';
import { createHmac } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { FORMAT_VERSION } from '../../dist/src/gateway/migrate.js';
import { expireEvents } from '../../dist/src/retention/expiry.js';
import { connect } from '../../dist/src/db/store.js';
import { startReplicaSet } from '../support/replica-set.js';
import { SECRET, sendSigned } from '../support/signing.js';
import { ADMIN_TOKEN, spawnGateway } from '../support/spawn.js';
import { until } from '../support/until.js';

const scratch = mkdtempSync(join(tmpdir(), 'hookkeep-format-'));
const replicaSet = await startReplicaSet(scratch, 1);
const client = new MongoClient(replicaSet.uri('scene'));
const store = await connect(client);
const gateway = spawnGateway({
  cwd: import.meta.dirname,
  args: ['--config', 'scene.config.js'],
  env: { MONGODB_URI: replicaSet.uri('scene'), RECORDING: '1', DESTINATION_URL: 'http://127.0.0.1:1/' },
});
const { url, adminUrl } = await gateway.listening;

async function admin(path, body = {}, method = 'POST') {
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' };
  const response = await fetch(`${adminUrl}/api/${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}
const send = (id, options, body = { record: id }) => sendSigned(`${url}/hooks/pay`, body, { id, ...options });
const untilStored = (name, filter) => until(`${name} has it`, () => store.collection(name).findOne(filter));

await admin('destinations/crm/disable');
await send('expired');
await untilStored('events', { state: 'processed' });
for await (const _ of expireEvents(store, new Date(Date.now() + 1000)));
await send('processed', { type: 'order' });
await send('failed', { type: 'broken' });
await untilStored('events', { state: 'processed' });
await untilStored('events', { state: 'failed' });
await send('refused', { secret: 'stored-secret' });
await admin('sources/pay/secrets', { value: 'stored-secret' });
await untilStored('reconciliations', { state: 'complete' });
await untilStored('incidents', { kind: 'events_failed' });

const toBell = (type, body, headers) =>
  fetch(`${url}/hooks/bell?door=front`, {
    method: 'POST',
    body,
    headers: { authorization: SECRET, 'x-event-type': type, ...headers },
  });
for (const body of ['ding', 'ding']) await toBell('ring', body);
for (const body of ['once', 'twice']) await toBell('knock', body, { 'x-event-id': 'knock' });
await untilStored('rejects', { reason: 'conflict' });

await admin('tenants/ada/sources/shop', { secrets: ['secret-of-ada'] }, 'PUT');
const endpoint = await admin('tenants/ada/endpoints', { url: 'http://127.0.0.1:1/' });
await admin(`tenants/ada/endpoints/${endpoint.id}/disable`);
await sendSigned(`${url}/hooks/shop/ada`, { of: 'ada' }, { id: 'of-ada', secret: 'secret-of-ada' });
await untilStored('events', { tenant: 'ada', state: 'processed' });

await Promise.all([admin('sources/pay/pause'), admin('sources/bank/pause')]);
await send('gzip', { headers: { 'content-encoding': 'gzip' } }, gzipSync('{"id":9007199254740993}'));
const batch = JSON.stringify({ events: ['EV1', 'EV2'].map((id) => ({ id })) });
const signature = createHmac('sha256', SECRET).update(batch).digest('hex');
await fetch(`${url}/hooks/bank`, {
  method: 'POST',
  body: batch,
  headers: { 'webhook-signature': signature },
});
await gateway.kill('SIGTERM');

const lines = [];
for (const collection of await client.db().collections()) {
  const indexes = (await collection.indexes()).filter(({ name }) => name !== '_id_');
  lines.push({ collection: collection.collectionName, indexes });
  for await (const doc of collection.find()) lines.push({ collection: collection.collectionName, doc });
}
const text = lines.map((line) => `${BSON.EJSON.stringify(line)}\n`).join('');
// A released format's dump is never written again.
writeFileSync(join(import.meta.dirname, `${FORMAT_VERSION}.ndjson`), text, { flag: 'wx' });

await client.close();
await replicaSet.stop();
rmSync(scratch, { recursive: true });
