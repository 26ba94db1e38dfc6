import { expect, test } from 'vitest';
import { hmac } from '../../../providers/index.js';
import { emptyDatabase, SECRET, startGateway } from '../../support/gateway.js';
import { connectTenant, sendAs } from '../../support/tenants.js';
import { buildSite } from '../../spool/support.js';

const shop = (tenants) => hmac({ tenants, secrets: [SECRET], account: 'shop' });

/** Gives the function that starts a gateway on one database, with another value of `tenants` each time. */
function restarter() {
  const uri = emptyDatabase();
  return (tenants) => startGateway({ sources: { shop: shop(tenants) } }, { uri, role: 'intake' });
}

const stored = async (gateway) =>
  (await gateway.events()).map(({ externalId, tenant }) => [externalId, tenant]);

test("turned on, an earlier event blocks its retry, and no tenant's other event with that id", async () => {
  const start = restarter();
  await (await start()).send('shop', { order: 1 }, { id: 'e1' });
  const gateway = await start(true);
  for (const tenant of ['ada', 'bob']) await connectTenant(gateway, tenant, 'shop');
  expect((await sendAs(gateway, 'ada', 'shop', { order: 1 }, { id: 'e1' })).status).toBe(200);
  expect((await sendAs(gateway, 'bob', 'shop', { order: 2 }, { id: 'e1' })).status).toBe(200);
  // A later start does not forget the change.
  await sendAs(await start(true), 'ada', 'shop', { order: 1 }, { id: 'e1' });
  expect(await stored(gateway)).toEqual([
    ['e1', undefined],
    ['e1', 'bob'],
  ]);
});

test("from 'account' to true, an earlier event blocks only its own tenant's retry", async () => {
  const start = restarter();
  const before = await start('account');
  await connectTenant(before, 'ada', 'shop', { account: 'a1' });
  await before.send('shop', { shop: 'a1' }, { id: 'e1' });
  const gateway = await start(true);
  for (const tenant of ['ada', 'bob']) {
    await connectTenant(gateway, tenant, 'shop');
    await sendAs(gateway, tenant, 'shop', { shop: 'a1' }, { id: 'e1' });
  }
  expect(await stored(gateway)).toEqual([
    ['e1', 'ada'],
    ['e1', 'bob'],
  ]);
});

test.for([undefined, 'account'])("from true to %s, tenants' events block their retries", async (tenants) => {
  const start = restarter();
  const before = await start(true);
  for (const tenant of ['ada', 'bob']) {
    await connectTenant(before, tenant, 'shop');
    await sendAs(before, tenant, 'shop', { from: tenant }, { id: 'e1' });
  }
  const gateway = await start(tenants);
  for (const from of ['bob', 'ada']) await gateway.send('shop', { from }, { id: 'e1' });
  expect(await gateway.count()).toBe(2);
  await gateway.send('shop', { from: 'cy' }, { id: 'e1' });
  expect(await gateway.count()).toBe(3);
});

test("from true to 'account', a tenant is deleted although another event has its event's id", async () => {
  const start = restarter();
  const before = await start(true);
  await connectTenant(before, 'ada', 'shop');
  await sendAs(before, 'ada', 'shop', { from: 'ada' }, { id: 'e1' });
  const gateway = await start('account');
  await gateway.send('shop', { from: 'cy' }, { id: 'e1' });
  expect(await gateway.gateway.tenants.delete('ada')).toEqual({ id: 'ada', deleted: true });
  expect(await stored(gateway)).toEqual([['e1', undefined]]);
});

test("what was spooled at tenants' URLs stays theirs when it is drained under 'account'", async () => {
  const site = await buildSite();
  const before = await site.start({ sources: { shop: shop(true) } }, { role: 'intake' });
  for (const tenant of ['ada', 'bob']) await connectTenant(before, tenant, 'shop');
  const send = (tenant, id) => sendAs(before, tenant, 'shop', { shop: tenant }, { id });
  for (const tenant of ['ada', 'bob']) await send(tenant, 'warm');
  await site.untilCopied('shop', ['ada', 'bob']);
  site.link.cut();
  for (const tenant of ['ada', 'bob']) expect((await send(tenant, 'e1')).status).toBe(200);
  await before.end();

  site.link.restore();
  const gateway = await site.start({ sources: { shop: shop('account') } }, { role: 'intake' });
  await site.untilDrained();
  expect(await gateway.events({ externalId: 'e1' })).toMatchObject([{ tenant: 'ada' }, { tenant: 'bob' }]);
});
