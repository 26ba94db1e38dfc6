import { expect, test } from 'vitest';
import { hmac } from '../../providers/index.js';
import { INDEXES } from '../../src/gateway/indexes.js';
import { outbox } from '../../src/index.js';
import { finishDeletions } from '../../src/retention/tenants/delete.js';
import { TENANT_DATA } from '../../src/retention/tenants/holdings.js';
import { buildSite } from '../spool/support.js';
import { SECRET, startGateway } from '../support/gateway.js';
import {
  batchProvider,
  collectionsWith,
  destination,
  expire,
  LARGE,
  settled,
  source,
} from '../support/housekeeping.js';
import { seedEvents } from '../support/operating.js';
import { gate } from '../support/pay.js';
import { makeProject, startProcess } from '../support/process.js';
import { startReceiver } from '../support/receiver.js';
import { connectTenant, sendAs } from '../support/tenants.js';

const OWN = { tenants: true, secrets: [] };
const OF_ADA = { tenant: 'ada', idOwner: 'ada' };
const remove = (gateway, tenant) => gateway.admin(`/api/tenants/${tenant}`, { method: 'DELETE' });
const put = (gateway, tenant) => gateway.admin(`/api/tenants/${tenant}`, { method: 'PUT', body: {} });
const finish = ({ runtime }) => finishDeletions(runtime, new AbortController().signal);

test('every collection with an index on `tenant` is in the list of what a deletion erases', () => {
  const holding = Object.keys(INDEXES).filter((name) => INDEXES[name].some(({ key }) => 'tenant' in key));
  const listed = [...TENANT_DATA.map(({ collection }) => collection), 'tenant_deletions'];
  expect(holding.length).toBeGreaterThan(4);
  expect(holding.filter((name) => !listed.includes(name))).toEqual([]);
});

test("deleting erases all of a tenant's data and none of another's, and one made anew has none of it", async () => {
  const receiver = await startReceiver();
  const sources = { pay: source({ ...OWN, forward: ['crm'] }), mail: batchProvider()(OWN) };
  const gateway = await startGateway({ sources, destinations: { crm: destination(receiver.url) } });
  // One id begins as the other does.
  for (const tenant of ['doomed', 'doomed-not']) {
    const note = `of ${tenant}.`;
    for (const name of ['pay', 'mail']) await connectTenant(gateway, tenant, name);
    for (const type of ['ok', 'bad', 'later'])
      await sendAs(gateway, tenant, 'pay', { note }, { id: type, type });
    await sendAs(gateway, tenant, 'pay', { note, LARGE }, { id: 'large' });
    await sendAs(gateway, tenant, 'pay', { note, LARGE }, { secret: 'a-guess' });
    await sendAs(gateway, tenant, 'mail', { items: [{ id: '1', type: 'ok', note }] });
    await gateway.runtime.ingest.bindNonce(
      { source: 'pay', tenant },
      { nonce: 'n', events: [{ externalId: 'ok' }] },
    );
  }
  await settled(gateway);
  await gateway.runtime.traffic.flush();
  // The gateway's own flush may have taken the counts, and still be writing them.
  await expect.poll(() => gateway.collection('failed_verifications').countDocuments()).toBe(2);
  const marks = ['of doomed-not.', 'doomed-not'];
  const holders = () => Promise.all(marks.map((mark) => collectionsWith(gateway, mark)));
  const before = await holders();
  expect(before[0]).toEqual(['bodies', 'events', 'reject_bodies']);
  expect(before[1]).toEqual(
    expect.arrayContaining(['deliveries', 'failed_verifications', 'nonces', 'rejects']),
  );

  expect((await remove(gateway, 'doomed')).body).toEqual({ id: 'doomed', deleted: true });
  expect(await collectionsWith(gateway, 'of doomed.')).toEqual([]);
  expect(await collectionsWith(gateway, 'doomed\0')).toEqual([
    'audit',
    'audit_keys',
    'meta',
    'tenant_deletions',
  ]);
  expect(await collectionsWith(gateway, 'pay:doomed/')).toEqual([]);
  expect(await holders()).toEqual(before);
  expect(await gateway.count()).toBe(5);
  expect((await remove(gateway, 'doomed')).status).toBe(404);
  expect((await remove(gateway, '-bad')).status).toBe(400);
  expect((await sendAs(gateway, 'doomed', 'pay', {})).status).toBe(404);

  await connectTenant(gateway, 'doomed', 'pay');
  await sendAs(gateway, 'doomed', 'pay', {}, { id: 'ok', type: 'ok' });
  // A write of the old tenant's that timed out, and lands now.
  await seedEvents(gateway, 1, () => ({ tenant: 'doomed', idOwner: 'doomed' }));
  await finish(gateway);
  expect((await gateway.events({ tenant: 'doomed' })).map(({ externalId }) => externalId)).toEqual(['ok']);
});

test("an expired event's key stays its tenant's, and goes with it", async () => {
  const gateway = await startGateway({ sources: { pay: source(OWN) } });
  const send = (tenant) => sendAs(gateway, tenant, 'pay', {}, { id: 'same', type: 'ok' });
  for (const tenant of ['ada', 'bob']) await connectTenant(gateway, tenant, 'pay').then(() => send(tenant));
  await settled(gateway);
  await expire(gateway, 'events');
  await send('ada');
  expect(await gateway.events()).toMatchObject(
    ['ada', 'bob'].map((tenant) => ({ tenant, state: 'expired' })),
  );
  await remove(gateway, 'ada');
  expect(await gateway.events()).toMatchObject([{ tenant: 'bob' }]);
});

test('its endpoints and its portal links go with it', async () => {
  const endpoints = { sources: ['app'], allowAddresses: ['127.0.0.0/8'] };
  const config = { sources: { app: outbox() }, endpoints, portal: { name: 'Acme' } };
  const gateway = await startGateway(config, { env: { HOOKKEEP_PUBLIC_URL: 'http://127.0.0.1' } });
  const { url } = await startReceiver();
  for (const tenant of ['ada', 'bob']) {
    await put(gateway, tenant);
    await gateway.admin(`/api/tenants/${tenant}/endpoints`, { body: { url } });
    await gateway.admin(`/api/tenants/${tenant}/portal-links`, { body: {} });
    await gateway.admin('/api/sources/app/events', { body: { type: 'ok', payload: {}, tenant } });
  }
  await settled(gateway);
  await remove(gateway, 'ada');
  for (const name of ['endpoints', 'portal_passes', 'deliveries', 'events'])
    expect(await gateway.collection(name).distinct('tenant'), name).toEqual(['bob']);
});

test('a deletion waits for a running handler, starts no other, and holds the id meanwhile', async () => {
  const [held, started] = [gate(), []];
  const handlers = { '*': ({ externalId }) => (started.push(externalId), held.opened) };
  const gateway = await startGateway({ sources: { pay: source({ ...OWN, handlers }) } });
  await connectTenant(gateway, 'ada', 'pay');
  for (const id of ['first', 'second']) await sendAs(gateway, 'ada', 'pay', { resource: 'r' }, { id });
  await expect.poll(() => started).toEqual(['first']);

  const deleting = gateway.gateway.tenants.delete('ada');
  await expect.poll(() => gateway.count()).toBe(1);
  expect((await gateway.admin('/api/tenants/ada')).body.health.state).toBe('deleting');
  expect((await put(gateway, 'ada')).status).toBe(409);
  expect((await sendAs(gateway, 'ada', 'pay', {})).status).toBe(404);
  held.open();
  await deleting;
  await expect.poll(() => gateway.collection('tenants').countDocuments()).toBe(0);
  expect([await gateway.count(), started]).toEqual([0, ['first']]);
});

test('a process that is killed in the middle of a deletion leaves it to the next', async () => {
  const folder = makeProject(`
    import { hmac } from 'hookkeep/providers';
    export default { sources: { pay: hmac({ tenants: true }) } };`);
  const killed = await startProcess(folder, { role: 'intake' });
  await connectTenant(killed, 'ada', 'pay');
  // A running event holds the deletion open, however late the kill comes.
  const [running] = await seedEvents(killed, 2500, (n) => ({
    ...OF_ADA,
    ...(n === 0 && { state: 'running' }),
  }));
  const deleting = remove(killed, 'ada').catch(() => {});
  await expect.poll(() => killed.count()).toBeLessThan(2500);
  await Promise.all([killed.kill(), deleting]);
  await killed.collection('events').updateOne({ _id: running._id }, { $set: { state: 'processed' } });
  await killed
    .collection('tenants')
    .updateOne({ lease: { $exists: true } }, { $set: { 'lease.until': new Date() } });

  const next = await startGateway({ sources: { pay: source(OWN) } }, { uri: killed.uri });
  await expect.poll(async () => (await put(next, 'ada')).status).toBe(200);
  expect([await next.count(), await next.collection('connections').countDocuments()]).toEqual([0, 0]);
});

test("under 'account', its rejects go too, and its events' ids go on blocking retries", async () => {
  const gateway = await startGateway(
    { sources: { app: source({ tenants: 'account' }) } },
    { role: 'intake' },
  );
  await connectTenant(gateway, 'ada', 'app', { account: 'shop-1' });
  const send = (account, secret = SECRET) =>
    gateway.send('app', { account, note: `of ${account}` }, { id: account.at(-1), secret });
  for (const account of ['shop-1', 'shop-2'])
    for (const secret of [SECRET, 'a-guess']) await send(account, secret);

  await remove(gateway, 'ada');
  expect((await send('shop-1')).status).toBe(200);
  expect(await collectionsWith(gateway, 'of shop-1')).toEqual([]);
  expect(await collectionsWith(gateway, 'of shop-2')).toEqual(['events', 'rejects']);
  expect((await gateway.admin('/api/events')).body.items).toMatchObject([{ account: 'shop-2' }]);
  await connectTenant(gateway, 'bob', 'app', { account: 'shop-1' });
});

test('what a spool holds of a deleted tenant is not stored, even for one made anew', async () => {
  const site = await buildSite();
  const sources = { own: hmac(OWN), app: source({ tenants: 'account' }) };
  const cutOff = await site.start({ sources }, { role: 'intake' });
  const other = await startGateway({ sources }, { uri: site.uri, role: 'intake' });
  for (const tenant of ['ada', 'bob']) {
    await connectTenant(other, tenant, 'own');
    await connectTenant(other, tenant, 'app', { account: `shop-${tenant}` });
  }
  for (const tenant of ['ada', 'bob']) await sendAs(cutOff, tenant, 'own', {});
  await site.untilCopied('own', ['ada', 'bob']);

  site.link.cut();
  for (const tenant of ['ada', 'bob']) {
    const payload = { note: `spooled for ${tenant}`, account: `shop-${tenant}` };
    expect((await sendAs(cutOff, tenant, 'own', payload)).status).toBe(200);
    await sendAs(cutOff, tenant, 'own', payload, { secret: 'a-guess' });
    expect((await cutOff.send('app', payload)).status).toBe(200);
  }
  await remove(other, 'ada');
  await connectTenant(other, 'ada', 'own');
  site.link.restore();
  await site.untilDrained();
  expect(await collectionsWith(other, 'spooled for ada')).toEqual([]);
  expect(await collectionsWith(other, 'spooled for bob')).toEqual(['events', 'rejects']);
  expect([await other.count({ tenant: 'ada' }), await other.count({ tenant: 'bob' })]).toEqual([0, 3]);
});
