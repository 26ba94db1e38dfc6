import { MongoClient } from 'mongodb';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGateway } from '../../../dist/src/index.js';
import { startEmbedded } from '../../../dist/src/local-db/embedded.js';
import { ADMIN_TOKEN, GATEWAY_ENV } from '../../support/spawn.js';
import { until } from '../../support/until.js';
import { demoConfig } from './config.js';
import { pastTraffic, sendRequests, storePast } from './traffic.js';

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

function receive({ url }, response) {
  if (url === '/warehouse') response.writeHead(503).end('{"error":"stock service is restarting"}');
  else if (url === '/gone') response.writeHead(410).end();
  else response.end('{"ok":true}');
}

async function addEndpoints(gateway, receiverUrl) {
  const made = [
    ['globex', 'orders'],
    ['globex', 'warehouse'],
    ['initech', 'gone'],
    ['umbrella', 'orders'],
  ];
  for (const [tenant, path] of made) {
    await gateway.endpoints.create(tenant, { url: `${receiverUrl}/${path}`, description: 'Production' });
    await gateway.publish('app', { tenant, type: 'order.placed', payload: { number: 'A-1001' } });
  }
}

/** A real gateway on loopback, on a throwaway database, with made-up traffic. */
export async function startDemo({ hasEndpoints = false } = {}) {
  Object.assign(process.env, GATEWAY_ENV, {
    HOOKKEEP_PUBLIC_URL: 'https://hooks.example.com',
    HOOKKEEP_LOG_LEVEL: 'silent',
  });
  const folder = mkdtempSync(join(tmpdir(), 'hookkeep-demo-'));
  const database = await startEmbedded(folder);
  const client = new MongoClient(database.uri);
  const receiverUrl = await listen(receive);
  const config = demoConfig(receiverUrl, hasEndpoints);
  const gateway = await createGateway(config, { client });
  const [url, adminUrl] = await Promise.all([gateway.router, gateway.adminRouter].map(listen));

  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const api = async (path, method) => (await fetch(`${adminUrl}/api/${path}`, { method, headers })).json();
  const [db, traffic] = [client.db('hookkeep'), pastTraffic()];
  await db.collection('hookkeep_traffic').insertMany(traffic);
  await api('sources/accounts/pause', 'POST');
  await sendRequests(url, config);
  await storePast(db, traffic);
  if (hasEndpoints) await addEndpoints(gateway, receiverUrl);
  await gateway.start();
  for (const name of ['billing', 'repos']) await api(`sources/${name}/reconcile`, 'POST');
  await until('the alerts fire', async () => {
    const { items } = await api('alerts');
    return ['events_failed', 'verification_failing'].every((kind) =>
      items.some((alert) => alert.kind === kind),
    );
  });

  async function stop() {
    await gateway.stop();
    await client.close();
    await database.stop();
    rmSync(folder, { recursive: true });
  }
  return { adminUrl, link: `${adminUrl}/#token=${ADMIN_TOKEN}`, api, stop };
}
