import { expect } from 'vitest';
import { cliFor } from '../support/cli.js';
import { button, countOf, openDashboard, rowsOf, startShop, test, textOf } from './support.js';

test("a tenant's runs are asked for and found by its id, in the command and on the page", async () => {
  const list = () => ({ events: [] });
  const gateway = await startShop({
    tenants: true,
    secrets: [],
    reconcile: { list, types: ['*'], every: '20d' },
  });
  await Promise.all(['ada', 'bob'].map((id) => gateway.gateway.tenants.connect(id, 'shop')));
  const cli = cliFor(gateway);
  expect(await cli.ok('reconcile shop --tenant ada')).toContain('listed 0');
  expect(await cli.ok('reconciliations --tenant ada')).toMatch(/shop\s+ada\s+manual\s+complete/);

  const page = await openDashboard(gateway, 'sources/shop');
  await countOf(rowsOf(page, 'Reconciliations')).toBe(1);
  await page.getByPlaceholder('Tenant', { exact: true }).fill('bob');
  await page.keyboard.press('Enter');
  await countOf(rowsOf(page, 'Reconciliations')).toBe(0);
  await button(page, 'Reconcile now…').click();
  await page.getByRole('button', { name: 'Reconcile', exact: true }).click();
  await countOf(rowsOf(page, 'Reconciliations')).toBe(1);
  expect(await gateway.collection('reconciliations').distinct('tenant')).toEqual(['ada', 'bob']);
});

test('a run that waits to be resumed shows in the health and the status, whatever later runs did', async () => {
  let isDown = true;
  const list = () => (isDown ? Promise.reject(new Error('the provider is down')) : { events: [] });
  const gateway = await startShop({
    tenants: true,
    secrets: [],
    reconcile: { list, types: ['*'], every: '20d' },
  });
  await gateway.gateway.tenants.connect('ada', 'shop');
  const cli = cliFor(gateway);
  const [, id] = /--resume (\w+)/.exec((await cli('reconcile shop --tenant ada --since 2d')).stderr);
  isDown = false;
  await cli.ok('reconcile shop --tenant ada');

  const page = await openDashboard(gateway, 'tenants/ada');
  await textOf(page.locator('main')).toMatch(/Failing.*waits to be resumed.*the provider is down/);
  expect((await gateway.admin('/api/tenants?failing=true')).body.items).toMatchObject([{ id: 'ada' }]);
  expect(await cli.ok('status')).toContain(`--resume ${id}`);

  await cli.ok(`reconcile shop --resume ${id}`);
  await textOf(page.locator('main')).toContain('Healthy');
  expect(await cli.ok('status')).not.toContain('--resume');
});
