import { expect } from 'vitest';
import { outbox } from '../../src/index.js';
import { startPlatform } from '../support/endpoints.js';
import { destinationAt, startReceiver, verify } from '../support/receiver.js';
import { button, countOf, openDashboard, panelOf, PHONE, rowsOf, test, textOf, visit } from './support.js';

test("every tenant's endpoints are listed worst first, and one is found, mended and deleted", async () => {
  const [good, gone] = await Promise.all([startReceiver(), startReceiver(410)]);
  const app = await startPlatform(
    {},
    { sources: { backoffice: outbox({ forward: ['crm'] }) }, destinations: { crm: destinationAt(good) } },
  );
  await app.register('ada', good);
  await app.register('bob', gone, { description: '<b>Warehouse</b>' });
  await Promise.all([app.publish('ada', 'one'), app.publish('bob', 'two')]);
  const page = await openDashboard(app, 'deliveries');
  await countOf(rowsOf(page, 'Deliveries')).toBe(4);
  await page.getByLabel('Destination').selectOption('Any endpoint');
  await countOf(rowsOf(page, 'Deliveries')).toBe(2);
  await textOf(page.getByRole('note')).toContain(`${new URL(gone.url).host} of bob is disabled`);
  expect(await page.locator('main').innerText()).not.toContain('~');

  await visit(page, 'tenants/bob');
  await page.getByText('Deliveries to 1 endpoint are failing or held.').waitFor();
  await countOf(page.getByText('Nothing is failing')).toBe(0);
  await countOf(page.getByText('Healthy', { exact: true })).toBe(0);

  await page.getByRole('navigation').getByRole('link', { name: 'Endpoints' }).click();
  const rows = rowsOf(page, 'Endpoints');
  await textOf(rows.first()).toMatch(/^Disabled .*<b>Warehouse<\/b> bob/);
  await textOf(rows.last()).toMatch(/^Healthy .* ada/);
  await rows.first().getByRole('link').first().click();
  const panel = panelOf(page);
  await button(panel, 'Send a test').click();
  await page.getByText('Not delivered: it answered 410').waitFor();
  await button(panel, 'Rotate secret…').click();
  await button(page, 'Rotate secret').click();
  const secret = await page.getByText(/^whsec_/).innerText();
  await page.keyboard.press('Escape');
  gone.answer = 200;
  await button(panel, 'Enable').click();
  await app.untilDeliveries({ state: 'delivered' }, 4);
  verify(gone.requests.at(-1), secret);
  await panel.getByRole('link', { name: /^Delivered/ }).click();
  await countOf(rowsOf(page, 'Deliveries')).toBe(1);
  await button(page, 'Replay…').click();
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /^Replay 1/ })
    .click();
  await expect.poll(() => gone.requests.at(-1).headers['hookkeep-replay']).toBe('1');

  await visit(page, 'tenants/bob');
  await countOf(rows).toBe(1);
  await button(page, 'Add an endpoint…').click();
  await page.getByLabel('URL').fill(`${good.url}/second`);
  await page.getByLabel('URL').press('Enter');
  await page.getByText(/^whsec_/).waitFor();
  await page.keyboard.press('Escape');
  await rows.filter({ hasText: 'second' }).getByRole('link').first().click();
  await button(panel, 'Delete…').click();
  await button(page, 'Delete endpoint').click();
  await countOf(panel).toBe(0);
  await countOf(rows).toBe(1);

  await page.setViewportSize(PHONE.viewport);
  await visit(page, 'audit');
  await page.getByRole('heading', { name: 'Audit' }).waitFor();
  const places = await page
    .locator('nav a')
    .evaluateAll((links) => links.map((link) => link.getBoundingClientRect().toJSON()));
  expect(new Set(places.map(({ top }) => top)).size).toBe(1);
  expect(places.at(-1).right).toBeLessThanOrEqual(PHONE.viewport.width);
});
