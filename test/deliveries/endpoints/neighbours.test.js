// What one tenant, or its server, must not be able to take from the others.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { throttleMs } from '../../../src/deliveries/sending/verdict.js';
import { startPlatform } from '../../support/endpoints.js';
import { startReceiver } from '../../support/receiver.js';

/** Writes `reply` at the first request, and never hangs up. */
async function startTalker(reply) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}).once('data', () => socket.write(reply)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { url: `http://127.0.0.1:${server.address().port}/in`, sockets };
}

async function operationsOf(app, work) {
  await app.db.command({ profile: 2 });
  await work();
  await app.db.command({ profile: 0 });
  const operations = await app.db.collection('system.profile').find().toArray();
  expect(operations).not.toEqual([]);
  return operations;
}

const OK = 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n';

test.each([
  ['interim replies', 'HTTP/1.1 102 Processing\r\n\r\n'],
  ['empty lines', '\r\n'],
])('a megabyte of %s is not read to its end', async (_name, filler) => {
  const app = await startPlatform({}, {}, { role: 'intake' });
  const endpoint = await app.register('acme', await startTalker(filler.repeat(2 ** 20 / filler.length) + OK));
  expect((await app.act(endpoint, 'test')).body).toMatchObject({
    delivered: false,
    error: 'the reply was not HTTP',
  });
});

test('a server that talks on an idle connection loses it', async () => {
  const app = await startPlatform({}, {}, { role: 'intake' });
  const talker = await startTalker(OK);
  const endpoint = await app.register('acme', talker);
  expect((await app.act(endpoint, 'test')).body.delivered).toBe(true);
  const [socket] = talker.sockets;
  await expect.poll(() => socket.destroyed || !socket.write('more')).toBe(true);
});

test('no Retry-After has a delivery sent again within a second', () => {
  expect(['0.001', '2', '0'].map((retryAfter) => throttleMs({ status: 429, retryAfter }))).toEqual([
    1000, 2000, 0,
  ]);
});

test("a list's figures take no queries for what an endpoint does not have", async () => {
  const receiver = await startReceiver();
  const worker = await startPlatform();
  for (let count = 0; count < 20; count++) await worker.register(`tenant-${count}`, receiver);
  await worker.publish('tenant-0', 'a');
  await worker.untilDeliveries({ state: 'delivered' });
  await worker.stop();

  const app = await startPlatform({}, {}, { uri: worker.uri, role: 'intake' });
  const operations = await operationsOf(app, async () => {
    const { items } = (await app.admin('/api/endpoints')).body;
    expect(items.map(({ deliveries }) => deliveries.delivered)).toEqual([1, ...Array(19).fill(0)]);
  });
  expect(operations.filter(({ ns }) => ns.endsWith('deliveries')).length).toBeLessThan(15);
});

test("a tenant's figures do not wait behind all of another's", async () => {
  const app = await startPlatform({ retry: [] });
  const receiver = await startReceiver();
  for (const tenant of [...Array(20).fill('big'), 'small']) await app.register(tenant, receiver);
  for (const tenant of ['big', 'small']) await app.publish(tenant, 'a');
  await app.untilDeliveries({ state: 'delivered' }, 21);

  const finished = [];
  const list = (tenant) => app.gateway.endpoints.list(tenant).then(() => finished.push(tenant));
  await Promise.all(['big', 'big', 'big', 'big', 'small'].map(list));
  expect(finished[0]).toBe('small');
});

test("a delivery's details, which an open page asks for again and again, do not read its body", async () => {
  const worker = await startPlatform();
  await worker.register('acme', await startReceiver());
  await worker.publish('acme', 'a', { payload: 'x'.repeat(300_000) });
  const [{ _id }] = await worker.untilDeliveries({ state: 'delivered' });
  // Its retention job reads the bodies too.
  await worker.stop();

  const app = await startPlatform({}, {}, { uri: worker.uri, role: 'intake' });
  const operations = await operationsOf(app, async () => {
    const { request } = (await app.as('acme', `/deliveries/${_id}`)).body;
    expect(request.headers['content-type']).toBe('application/json');
  });
  expect(operations.filter(({ ns }) => ns.endsWith('bodies'))).toEqual([]);
});
