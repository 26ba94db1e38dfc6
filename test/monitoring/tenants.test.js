import { expect, test } from 'vitest';
import { clearRefusal, recordRefusal } from '../../src/provider-api/conditions.js';
import { updateStatus } from '../../src/reconciliation/status.js';
import { stripe } from '../../providers/index.js';
import { startPlatform } from '../support/endpoints.js';
import { emptyDatabase, startGateway } from '../support/gateway.js';
import { firing, firingKinds, scrape, settled, source } from '../support/housekeeping.js';
import { listAll } from '../support/operating.js';
import { startReceiver } from '../support/receiver.js';
import { connectTenant, sendAs } from '../support/tenants.js';

const pay = source({ tenants: true, secrets: [] });
const healthOf = async ({ admin }, tenant) => (await admin(`/api/tenants/${tenant}`)).body.health;
const idsIn = async (gateway, query) =>
  (await listAll(gateway, `/api/tenants?limit=5&${query}`)).map(({ id }) => id);

test('many tenants that fail verification are one alert, and each shows it until it is mended', async () => {
  const gateway = await startGateway({ sources: { pay } }, { role: 'intake' });
  const ids = Array.from({ length: 12 }, (_, n) => `shop-${10 + n}`);
  for (const id of [...ids, 'well']) await connectTenant(gateway, id, 'pay');
  for (const id of [...ids, 'made-up']) await sendAs(gateway, id, 'pay', {}, { secret: 'rotated' });
  await sendAs(gateway, 'well', 'pay', {});
  await expect.poll(() => idsIn(gateway, 'failing=true')).toEqual(ids);

  const message = expect.stringContaining('verification for 12 tenants (shop-10, shop-11, shop-12, …).');
  expect(await firing(gateway)).toMatchObject([{ kind: 'tenants_failing', source: 'pay', message }]);
  expect(await healthOf(gateway, 'shop-10')).toMatchObject({
    state: 'failing',
    failedVerifications: [{ source: 'pay', count: 1, reason: 'bad_signature' }],
  });
  expect((await healthOf(gateway, 'well')).state).toBe('healthy');
  expect(await idsIn(gateway, 'failing=true&search=OP-2')).toEqual(['shop-20', 'shop-21']);
  expect((await scrape(gateway)).text).not.toMatch(/shop-|well/);

  // Another's accepted request mends nothing, and a tenant's own does a minute after its last failure.
  await gateway
    .collection('failed_verifications')
    .updateMany({}, { $set: { lastAt: new Date(Date.now() - 61_000) } });
  await sendAs(gateway, 'shop-10', 'pay', {});
  await expect.poll(() => idsIn(gateway, 'failing=true')).toEqual(ids.slice(1));
  await gateway.admin('/api/tenants/shop-11/sources/pay', { method: 'DELETE' });
  for (const id of ids.slice(2)) await connectTenant(gateway, id, 'pay', { secrets: ['rotated'] });
  await gateway.admin('/api/rejects/recover', { body: { source: 'pay' } });
  expect([await idsIn(gateway, 'failing=true'), await firingKinds(gateway)]).toEqual([[], []]);
});

test("tenants' refused credentials are one alert, apart from the source's own", async () => {
  const billing = stripe({ tenants: 'account', secrets: ['whsec_abc'], api: { key: 'sk_test_own' } });
  const gateway = await startGateway({ sources: { billing } }, { role: 'intake' });
  const { store } = gateway.runtime;
  const callers = ['ada', 'bob'].map((tenant) => ({ source: 'billing', tenant, account: `acct_${tenant}` }));
  for (const caller of callers) {
    await connectTenant(gateway, caller.tenant, 'billing', { account: caller.account });
    await recordRefusal(store, caller, 'it answered 401');
  }
  const message = expect.stringContaining('credentials of 2 tenants (ada, bob).');
  expect(await firing(gateway)).toMatchObject([{ kind: 'tenants_failing', message }]);
  expect((await healthOf(gateway, 'ada')).refusedCredentials).toMatchObject([{ message: 'it answered 401' }]);

  await recordRefusal(store, { source: 'billing' }, 'it answered 401');
  for (const caller of callers) await clearRefusal(store, caller);
  expect(await firingKinds(gateway)).toEqual(['api_credentials_refused']);
});

test("a tenant's incomplete reconciliation shows until its connection changes", async () => {
  const billing = stripe({ tenants: true, reconcile: true, handlers: { 'invoice.paid': () => {} } });
  const gateway = await startGateway({ sources: { billing } }, { role: 'intake' });
  const { store } = gateway.runtime;
  const scope = { source: 'billing', tenant: 'ada' };
  await connectTenant(gateway, 'ada', 'billing', { secrets: ['whsec_ada'] });
  await updateStatus(store, scope, {
    lastRun: { state: 'incomplete', error: 'no list', finishedAt: store.clock.now() },
  });
  await recordRefusal(store, scope, 'it answered 401');
  const message = expect.stringContaining('reconciliation is incomplete for the tenant ada.');
  expect(await firing(gateway)).toMatchObject([{ kind: 'tenants_failing', message }]);
  expect((await healthOf(gateway, 'ada')).failedReconciliations).toMatchObject([{ message: 'no list' }]);

  await connectTenant(gateway, 'ada', 'billing', { api: { key: 'sk_test_new' } });
  expect([(await healthOf(gateway, 'ada')).state, await firingKinds(gateway)]).toEqual(['healthy', []]);
});

test("tenants' failed events show on each, and in the source's one alert", async () => {
  const gateway = await startGateway({ sources: { pay } });
  for (const [tenant, type] of Object.entries({ ada: 'bad', bob: 'bad', eve: 'ok' })) {
    await connectTenant(gateway, tenant, 'pay');
    await sendAs(gateway, tenant, 'pay', {}, { type });
  }
  await settled(gateway);
  expect(await idsIn(gateway, 'failing=true')).toEqual(['ada', 'bob']);
  expect(await healthOf(gateway, 'ada')).toMatchObject({ state: 'failing', failedEvents: 1 });
  await expect.poll(() => firingKinds(gateway)).toEqual(['events_failed']);
});

test('a failing endpoint shows on its tenant until somebody disables it, and raises no alert', async () => {
  const app = await startPlatform();
  await app.register('ada', await startReceiver());
  const broken = await app.register('bob', await startReceiver(500));
  for (const tenant of ['ada', 'bob']) await app.publish(tenant, 'one');
  await expect.poll(() => idsIn(app, 'failing=true')).toEqual(['bob']);
  expect(await healthOf(app, 'bob')).toMatchObject({ state: 'failing', failingEndpoints: 1 });
  expect(await healthOf(app, 'ada')).toMatchObject({ state: 'healthy', failingEndpoints: 0 });
  expect(await firingKinds(app)).toEqual([]);

  await app.act(broken, 'disable');
  expect(await idsIn(app, 'failing=true')).toEqual([]);
  expect((await healthOf(app, 'bob')).state).toBe('healthy');
});

test('an endpoint that was disabled for failing counts until it is enabled, while endpoints are configured', async () => {
  const uri = emptyDatabase();
  const app = await startPlatform({}, {}, { uri });
  const [gone, moved] = await Promise.all([startReceiver(410), startReceiver()]);
  const endpoint = await app.register('bob', gone);
  await app.publish('bob', 'one');
  const path = `/endpoints/${endpoint.id}`;
  await expect.poll(async () => (await app.as('bob', path)).body.state).toBe('disabled');
  expect((await app.as('bob', path, { method: 'PATCH', body: { url: moved.url } })).status).toBe(200);
  expect(await idsIn(app, 'failing=true')).toEqual(['bob']);

  const without = await startGateway({ sources: { pay } }, { uri, role: 'intake' });
  expect(await idsIn(without, 'failing=true')).toEqual([]);
  expect((await healthOf(without, 'bob')).state).toBe('healthy');

  await app.act(endpoint, 'enable');
  expect((await healthOf(app, 'bob')).failingEndpoints).toBe(0);
});
