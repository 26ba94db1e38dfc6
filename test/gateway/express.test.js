import express from 'express';
import { once } from 'node:events';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { hmac } from '../../providers/index.js';
import { createGateway } from '../../src/index.js';
import { ADMIN_TOKEN, freshDatabase, openDatabase, SECRET, sendSigned } from '../support/gateway.js';
import { makeProject } from '../support/process.js';

beforeEach(() => {
  vi.stubEnv('MONGODB_URI', '');
  vi.stubEnv('HOOKKEEP_ADMIN_TOKEN', ADMIN_TOKEN);
  vi.stubEnv('HOOKKEEP_LOG_LEVEL', 'silent');
  vi.stubEnv('HOOKKEEP_DATA_DIR', makeProject());
});
afterEach(() => void vi.unstubAllEnvs());

async function serveApp(mount, options) {
  const handled = [];
  const partner = hmac({ secrets: [SECRET], handlers: { '*': (event) => handled.push(event.payload) } });
  const gateway = await createGateway({ sources: { partner } }, options);
  const app = express();
  mount(app, gateway);
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => (server.close(), gateway.stop()));
  await gateway.start();
  return { gateway, handled, url: `http://127.0.0.1:${server.address().port}` };
}

test("mounts beside an application's own routes, and borrows its client", async () => {
  const db = openDatabase(freshDatabase());
  const { gateway, handled, url } = await serveApp(
    (app, { router, adminRouter }) => {
      app.use('/in', router).use('/ops', adminRouter).use(express.json());
      app.post('/in/orders', (request, response) => response.json(request.body));
    },
    { client: db.client },
  );

  expect((await sendSigned(`${url}/in/hooks/partner`, { n: 1 })).status).toBe(200);
  await expect.poll(() => handled).toEqual([{ n: 1 }]);
  const own = await sendSigned(`${url}/in/orders`, { n: 2 });
  expect(await own.json()).toEqual({ n: 2 });
  expect(own.headers.get('content-security-policy')).toBeNull();
  const events = await fetch(`${url}/ops/api/events`, {
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  expect((await events.json()).items).toHaveLength(1);

  const close = vi.spyOn(db.client, 'close');
  await gateway.stop();
  expect(close).not.toHaveBeenCalled();
  expect(await db.collection('hookkeep_events').countDocuments({ state: 'processed' })).toBe(1);
});

test('says so, and asks for a retry, when a body parser got there first', async () => {
  vi.stubEnv('MONGODB_URI', freshDatabase());
  const { url } = await serveApp((app, { router }) => app.use(express.json()).use(router));
  const response = await sendSigned(`${url}/hooks/partner`, { n: 1 });
  expect(response.status).toBe(503);
  expect((await response.json()).message).toContain('before express.json()');
});

test('needs a database', async () => {
  await expect(serveApp()).rejects.toThrow('Set MONGODB_URI, or pass a MongoClient');
});
