import { expect, test } from 'vitest';
import { hmac } from '../../../providers/index.js';
import { expireAbandoned } from '../../../src/deliveries/endpoints/removal.js';
import { idAt } from '../../../src/db/ids.js';
import { outbox } from '../../../src/index.js';
import { startPlatform } from '../../support/endpoints.js';
import { SECRET, sendSigned, startGateway } from '../../support/gateway.js';
import { destinationAt, startReceiver, verify } from '../../support/receiver.js';

test("an event goes to those of its tenant's endpoints that want its type, and tells nothing of the operator's", async () => {
  const [orders, refunds, others, crm] = await Promise.all([200, 200, 200, 200].map(startReceiver));
  const app = await startPlatform(
    {},
    {
      sources: { backoffice: outbox({ forward: ['crm'] }), unlisted: outbox() },
      destinations: { crm: destinationAt(crm, { types: ['order.*'] }) },
    },
  );
  const endpoint = await app.register('acme', orders, { types: ['order.*'] });
  await app.register('acme', refunds, { types: ['refund.made'] });
  await app.register('globex', others);
  await app.publish('acme', 'order', { resource: 'o-1', account: 'ledger-9' });
  await app.publish('acme', 'refund', { type: 'refund.made' });
  await app.publish('acme', 'unwanted', { type: 'audit.made' });
  await app.publish(undefined, 'of nobody', { type: 'refund.made' });
  await app.gateway.publish('unlisted', {
    type: 'order.placed',
    payload: {},
    tenant: 'acme',
    externalId: 'unlisted',
  });

  await expect
    .poll(async () =>
      Object.fromEntries((await app.events()).map(({ externalId, state }) => [externalId, state])),
    )
    .toEqual({
      order: 'processed',
      refund: 'processed',
      unwanted: 'ignored',
      'of nobody': 'ignored',
      unlisted: 'ignored',
    });
  await app.untilDeliveries({ state: 'delivered' }, 3);
  expect([orders, refunds, others].map((receiver) => receiver.externalIds())).toEqual([
    ['order'],
    ['refund'],
    [],
  ]);

  const [request] = orders.requests;
  verify(request, endpoint.secret);
  const {
    host: _host,
    connection: _connection,
    'content-length': _length,
    'user-agent': _agent,
    ...sent
  } = request.headers;
  expect(Object.keys(sent).sort()).toEqual([
    'content-type',
    ...['attempt', 'event-id', 'external-id', 'resource', 'tenant', 'type'].map((name) => `hookkeep-${name}`),
    ...['id', 'signature', 'timestamp'].map((name) => `webhook-${name}`),
  ]);

  const { items } = (await app.as('acme', '/deliveries')).body;
  expect(items.map(({ externalId }) => externalId)).toEqual(['refund', 'order']);
  const { body: detail } = await app.as('acme', `/deliveries/${items[1].id}`);
  expect(detail).toMatchObject({ endpoint: endpoint.id, attempts: [{ status: 200, url: orders.url }] });
  expect(detail.request).toEqual({
    method: 'POST',
    url: orders.url,
    headers: { ...sent, 'webhook-signature': '[secret]' },
  });
  expect((await app.as('acme', `/deliveries/${items[1].id}/body`)).bytes).toEqual(request.body);
  expect(JSON.stringify([items, detail])).not.toMatch(/backoffice|crm|ledger/);
  const [toCrm] = await app.deliveries({ destination: 'crm' });
  expect((await app.as('acme', `/deliveries/${toCrm._id}`)).status).toBe(404);
});

test("a provider's event comes without the source's name or secret, also as an envelope", async () => {
  const receiver = await startReceiver();
  const inbound = hmac({ secrets: [SECRET], tenants: 'account', account: 'shop' });
  const app = await startPlatform({ sources: ['inbound'], body: 'envelope' }, { sources: { inbound } });
  await app.runtime.tenants.connect('acme', 'inbound', { account: 'shop-1' });
  const { secret } = await app.register('acme', receiver);
  await sendSigned(`${app.url}/hooks/inbound?route=private`, { shop: 'shop-1', echoed: SECRET });
  await app.untilDeliveries({ state: 'delivered' });

  const [request] = receiver.requests;
  verify(request, secret);
  expect(JSON.parse(request.body).payload).toEqual({ shop: 'shop-1', echoed: '[secret]' });
  expect(JSON.stringify([request.headers, request.body.toString()])).not.toMatch(/inbound|private/);
});

test("deliveries do not wait for other events' handlers", async () => {
  const receiver = await startReceiver();
  let release;
  const blocked = new Promise((resolve) => (release = resolve));
  const backoffice = outbox({ concurrency: 1, handlers: { '*': () => blocked } });
  const app = await startPlatform({}, { sources: { backoffice } });
  await app.register('acme', receiver);
  for (const id of ['a', 'b', 'c']) await app.publish('acme', id);
  await app.untilDeliveries({ state: 'delivered' }, 3);
  release();
});

test('during a rollout, a worker whose config has no endpoints leaves the source to one that has', async () => {
  const receiver = await startReceiver();
  const old = await startGateway({ sources: { backoffice: outbox() } });
  const app = await startPlatform({}, {}, { uri: old.uri });
  await app.register('acme', receiver);
  for (let count = 0; count < 5; count++)
    await old.gateway.publish('backoffice', { type: 'order.placed', payload: {}, tenant: 'acme' });
  await app.untilDeliveries({ state: 'delivered' }, 5);
});

test("a source's filter keeps an event from endpoints, until a replay passes it", async () => {
  const receiver = await startReceiver();
  let passes = false;
  const app = await startPlatform({}, { sources: { backoffice: outbox({ filter: () => passes }) } });
  await app.register('acme', receiver);
  const ids = [
    await app.publish('acme', 'a'),
    await app.gateway.broadcast('backoffice', { type: 'news', payload: {} }),
  ];
  await expect.poll(() => app.count({ ignoredBecause: 'filtered' })).toBe(2);
  expect([await app.deliveries(), await app.collection('broadcasts').countDocuments()]).toEqual([[], 0]);
  passes = true;
  for (const { id } of ids) await app.admin(`/api/events/${id}/replay`, { body: {} });
  await app.untilDeliveries({ state: 'delivered' }, 2);
});

test('two workers send an endpoint one delivery of a resource at a time, and each once', async () => {
  const running = new Set();
  const overlaps = [];
  const receiver = await startReceiver(async ({ url, headers }) => {
    const line = url + headers['hookkeep-resource'];
    if (running.has(line)) overlaps.push(line);
    running.add(line);
    await app.count();
    running.delete(line);
    return 200;
  });
  const app = await startPlatform();
  const other = await startPlatform({}, {}, { uri: app.uri });
  for (const path of 'abcd') await app.register('acme', { url: `${receiver.url}/${path}` });
  const publishing = Array.from({ length: 20 }, (_, at) =>
    (at % 2 ? app : other).publish('acme', `e${at}`, { resource: at % 3 }),
  );
  await Promise.all(publishing);
  await app.untilDeliveries({ state: 'delivered' }, 80);
  expect([overlaps, receiver.requests.length]).toEqual([[], 80]);
});

test('what a disabled endpoint missed arrives in order once another process enables it', async () => {
  const receiver = await startReceiver(410);
  const app = await startPlatform({ retry: [] });
  const api = await startPlatform({}, {}, { uri: app.uri, role: 'intake' });
  const endpoint = await api.register('acme', receiver);
  await api.publish('acme', 'a', { resource: 'one' });
  await app.untilDeliveries({ state: 'pending', 'attempts.status': 410 });
  receiver.answer = 200;
  for (const id of ['b', 'c']) await api.publish('acme', id, { resource: 'one' });
  await app.untilDeliveries({ state: 'pending' }, 3);
  const held = Array(3).fill({ held: 'disabled' });
  await expect
    .poll(async () => (await api.as('acme', '/deliveries?state=pending')).body.items)
    .toMatchObject(held);
  await expect.poll(async () => (await api.admin('/api/deliveries')).body.items).toMatchObject(held);

  await api.act(endpoint, 'enable');
  await app.untilDeliveries({ state: 'delivered' }, 3);
  expect(receiver.externalIds()).toEqual(['a', 'a', 'b', 'c']);
});

test('a 4xx is retried, its reply is cut short, and a new URL gets what waited at once', async () => {
  const broken = await startReceiver(
    (_request, response) => void response.writeHead(422).end('x '.repeat(50_000)),
  );
  const mended = await startReceiver();
  const app = await startPlatform({ retry: ['1h'] });
  const { id, secret } = await app.register('acme', broken);
  await app.publish('acme', 'a');
  const [{ _id }] = await app.untilDeliveries({ state: 'pending', failures: 1 });

  await app.as('acme', `/endpoints/${id}`, { method: 'PATCH', body: { url: mended.url } });
  await app.untilDeliveries({ state: 'delivered' });
  verify(mended.requests[0], secret);
  expect((await app.as('acme', `/deliveries/${_id}`)).body.attempts).toMatchObject([
    { url: broken.url, status: 422, reply: 'x '.repeat(1024) },
    { url: mended.url, status: 200 },
  ]);
});

test('a tenant resends one delivery, or all that failed, and the operator hears of none', async () => {
  const receiver = await startReceiver(500);
  const app = await startPlatform({ retry: [] }, { alerts: { backlogAge: 1 } });
  const endpoint = await app.register('acme', receiver);
  await app.act(await app.register('acme', receiver), 'disable');
  for (const id of ['a', 'b', 'c']) await app.publish('acme', id);
  const [first] = await app.untilDeliveries({ state: 'failed' }, 3);

  const metrics = (await app.admin('/metrics')).body;
  expect(metrics).toContain('hookkeep_deliveries_finished_total{destination="~endpoints",state="failed"} 3');
  expect(metrics).not.toMatch(/~[\da-f]{24}|acme/);
  const checks = await import('../../../src/monitoring/alerts/check-queues.js');
  for (const check of [checks.checkDestinations, checks.checkFailedDeliveries])
    expect(await check(app.runtime, () => undefined)).toEqual([]);
  expect(app.logs.filter(({ level, msg }) => level >= 40 && /deliver/.test(msg))).toEqual([]);

  await app.admin(`/api/deliveries/${first._id}/dismiss`, { body: {} });
  expect((await app.as('acme', `/deliveries/${first._id}`)).body.ignoredBecause).toBe('dismissed');

  receiver.answer = 200;
  const resend = () => app.as('acme', `/deliveries/${first._id}/replay`, { body: { ifState: 'ignored' } });
  expect((await Promise.all([resend(), resend()])).map(({ status }) => status).sort()).toEqual([200, 409]);
  const all = await app.as('acme', '/deliveries/replay', {
    body: { endpoint: endpoint.id, since: '2020-01-01' },
  });
  expect(all.body.replayed).toBe(2);
  await app.untilDeliveries({ state: 'delivered' }, 3);
  expect(receiver.requests.slice(3).map(({ headers }) => headers['hookkeep-replay'])).toEqual([
    '1',
    '1',
    '1',
  ]);
});

test("the guard holds at each connection, and the operator's faults are not shown", async () => {
  const receiver = await startReceiver();
  const before = await startPlatform();
  await before.register('acme', receiver);
  await before.stop();
  const errorsOf = async (options, id) => {
    const app = await startPlatform({ retry: [], ...options }, {}, { uri: before.uri });
    await app.publish('acme', id);
    const [{ _id, attempts }] = await app.untilDeliveries({ externalId: id, state: 'failed' });
    const { error } = (await app.as('acme', `/deliveries/${_id}`)).body;
    await app.stop();
    return {
      stored: attempts[0].error,
      shown: error,
      logged: app.logs.some(({ msg }) => msg === 'could not send to an endpoint'),
    };
  };

  expect((await errorsOf({ allowAddresses: [] }, 'a')).shown).toMatch(/127.0.0.1 is not a public address/);
  const closed = await startReceiver();
  closed.close();
  expect(await errorsOf({ proxy: new URL(closed.url).origin }, 'b')).toEqual({
    stored: expect.stringMatching(/^not sent: .*proxy/),
    logged: true,
    shown: 'the attempt could not be completed on our side',
  });
  expect(receiver.connections).toBe(0);
});

test("a deleted endpoint is sent nothing more and its deliveries go, as do a deleted tenant's", async () => {
  const receiver = await startReceiver(500);
  const app = await startPlatform({ retry: ['1h'] });
  const { id } = await app.register('acme', receiver);
  await app.register('globex', receiver);
  for (const tenant of ['acme', 'globex']) await app.publish(tenant, 'a');
  await app.untilDeliveries({ failures: 1 }, 2);

  expect((await app.as('acme', `/endpoints/${id}`, { method: 'DELETE' })).body).toEqual({ id });
  expect((await app.as('acme', '/deliveries')).body.items).toEqual([]);
  await app.untilDeliveries({ tenant: 'acme' }, 0);

  await app.as('globex', '', { method: 'DELETE' });
  expect((await app.as('globex', '/endpoints')).status).toBe(404);
  await expect.poll(() => app.collection('endpoints').countDocuments()).toBe(0);
  await app.untilDeliveries({}, 0);
  expect(receiver.requests).toHaveLength(2);
});

test('failed and held deliveries expire, but not within 30 days', async () => {
  const app = await startPlatform({}, {}, { role: 'intake' });
  const enabled = await app.register('acme', { url: 'http://127.0.0.1:9/in' });
  const disabled = (await app.act(await app.register('acme', enabled), 'disable')).body;
  const aged = (externalId, destination, state, days) => {
    const at = new Date(Date.now() - days * 86_400_000);
    return { _id: idAt(at), eventId: idAt(at), externalId, destination, state, dueAt: at, finishedAt: at };
  };
  await app
    .collection('deliveries')
    .insertMany([
      aged('failed', `~${enabled.id}`, 'failed', 31),
      aged('held', `~${disabled.id}`, 'pending', 31),
      aged('waiting', `~${enabled.id}`, 'pending', 33),
      aged("the operator's", 'crm', 'failed', 32),
      aged('lately held', `~${disabled.id}`, 'pending', 29),
    ]);
  for await (const count of expireAbandoned(app.runtime.store, 1000)) expect(count).toBe(1);
  expect((await app.deliveries()).map(({ externalId }) => externalId)).toEqual([
    'waiting',
    "the operator's",
    'lately held',
  ]);
});
