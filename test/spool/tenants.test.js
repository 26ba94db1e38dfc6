import { statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { hmac } from '../../providers/index.js';
import { SECRET } from '../support/gateway.js';
import { answerOf } from '../support/pay.js';
import { connectTenant, secretOf, sendAs } from '../support/tenants.js';
import { buildSite } from './support.js';

const sources = {
  shop: hmac({ tenants: true }),
  app: hmac({ tenants: 'account', secrets: [SECRET], account: 'shop' }),
};

test('in an outage known tenants are spooled as themselves, and one that cannot be looked up gets 503 and is kept', async () => {
  const site = await buildSite();
  const gateway = await site.start({ sources });
  for (const tenant of ['ada', 'bob']) await connectTenant(gateway, tenant, 'shop');
  await connectTenant(gateway, 'dee', 'app', { account: 'd1' });
  for (const tenant of ['ada', 'bob']) await sendAs(gateway, tenant, 'shop', {}, { id: 'warm' });
  await site.untilCopied('shop', ['ada', 'bob']);

  site.link.cut();
  for (const tenant of ['ada', 'bob', 'bob'])
    expect((await sendAs(gateway, tenant, 'shop', {}, { id: 'e1' })).status).toBe(200);
  expect((await gateway.send('app', { shop: 'd1' }, { id: 'e1' })).status).toBe(200);
  expect(await answerOf(sendAs(gateway, 'cy', 'shop', { kept: true }))).toEqual([503, 'unavailable']);
  expect((await sendAs(gateway, 'ada', 'shop', {}, { secret: 'just made elsewhere' })).status).toBe(503);
  site.link.restore();
  await site.untilDrained();

  expect(await gateway.events({ externalId: 'e1' })).toMatchObject([
    { tenant: 'ada', idOwner: 'ada' },
    { tenant: 'bob', idOwner: 'bob' },
    { tenant: 'dee', source: 'app' },
  ]);
  expect(await gateway.rejects()).toMatchObject([
    {
      source: 'shop',
      tenant: 'cy',
      reason: 'unknown_tenant',
      status: 503,
      body: Buffer.from('{"kept":true}'),
    },
    { tenant: 'ada', status: 503 },
  ]);
});

test("a process that starts in an outage verifies tenants' requests, with their secrets as they last were", async () => {
  const site = await buildSite();
  const { tenantCopies: copies, copiedTenants: copied } = site;
  const before = await site.start({ sources }, { role: 'intake' });
  for (const tenant of ['ada', 'bob', 'gone']) await connectTenant(before, tenant, 'shop');
  await expect.poll(copied).toMatch(/^gone /m);
  await connectTenant(before, 'bob', 'shop', { secrets: ['rotated'] });
  await before.runtime.tenants.markDeleting('gone');
  await expect.poll(copied).not.toMatch(/^gone /m);
  await before.end();
  expect(statSync(copies()[0]).mode & 0o777).toBe(0o600);
  expect(Buffer.from(/^ada (.*)/m.exec(copied())[1], 'base64').includes(secretOf('ada'))).toBe(false);

  site.link.cut();
  const gateway = await site.start({ sources }, { role: 'intake' });
  const status = async (tenant, secret = secretOf(tenant)) =>
    (await sendAs(gateway, tenant, 'shop', {}, { id: 'e1', secret })).status;
  expect([await status('ada'), await status('bob', 'rotated')]).toEqual([200, 200]);
  expect([await status('bob'), await status('bob', secretOf('ada')), await status('gone')]).toEqual([
    503, 503, 503,
  ]);

  site.link.restore();
  await site.untilDrained();
  expect(await gateway.events()).toMatchObject([{ tenant: 'ada' }, { tenant: 'bob' }]);
  expect((await gateway.rejects()).map(({ tenant }) => tenant)).toEqual(['bob', 'bob']);
  await expect.poll(() => status('bob')).toBe(401);
  await gateway.gateway.tenants.disconnect('ada', 'shop');
  expect(await status('ada')).toBe(404);
});

test("a wrong signature gets 503 under the spool's copy, also before the database is known to be down", async () => {
  const site = await buildSite();
  const gateway = await site.start({ sources }, { role: 'intake' });
  await connectTenant(gateway, 'ada', 'shop');
  await site.untilCopied('shop', ['ada']);
  vi.spyOn(gateway.runtime.tenants, 'cachedSource').mockReturnValue(undefined);
  vi.spyOn(gateway.runtime.tenants, 'readSource').mockRejectedValue(new Error('no answer'));

  expect((await sendAs(gateway, 'ada', 'shop')).status).toBe(200);
  expect(await answerOf(sendAs(gateway, 'ada', 'shop', {}, { secret: 'newer' }))).toEqual([
    503,
    'unavailable',
  ]);
});
