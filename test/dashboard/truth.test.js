import { expect, test as withoutBrowser } from 'vitest';
import { formatDuration, formatRelative } from '../../src/dashboard/lib/format.js';
import { checkAlerts } from '../../src/monitoring/alerts/schedule.js';
import { cliFor } from '../support/cli.js';
import { startProxy } from './proxy.js';
import {
  button,
  countOf,
  openDashboard,
  panelOf,
  PHONE,
  rowsOf,
  startFailingShop,
  startShop,
  test,
  textOf,
  untilCount,
  visit,
} from './support.js';

withoutBrowser('does not round a duration to one unit', () => {
  const durations = [0, 12.4, 1500, 80_000, 5_400_000, 129_600_000];
  expect(durations.map(formatDuration)).toEqual(['0ms', '12ms', '1.5s', '1m 20s', '1h 30m', '1d 12h']);
  expect(formatRelative(new Date(Date.now() - 5_400_000).toISOString())).toBe('1h 30m ago');
});

test("behind a proxy, tells once of a gateway that is frozen, above a phone's open panel", async () => {
  const gateway = await startFailingShop(['a']);
  const [{ _id }] = await gateway.events();
  const proxy = await startProxy(gateway);
  const page = await openDashboard(proxy, `events/${_id}`, PHONE);
  await page.locator('pre.code').waitFor();
  const alert = page.getByRole('alert');

  const held = [];
  proxy.answer = (response) => held.push(response);
  await textOf(alert).toBe('The gateway is not answering. What you see may be out of date. Trying again…');
  await alert.click({ trial: true });
  await panelOf(page).getByRole('link', { name: 'Close' }).click();
  await button(page, 'Offline').waitFor();
  await visit(page, 'rejects');

  proxy.answer = (response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Log in</h1>');
  held.forEach(proxy.answer);
  await textOf(alert).toContain("such as a proxy's sign-in page");
  proxy.answer = undefined;
  await page.getByText('Nothing has been refused').waitFor();
  await countOf(alert).toBe(0);
});

test('refuses a filter that it does not know, names fields as the form does, and shows no exception', async () => {
  const page = await openDashboard(await startShop({ reconcile: { list: () => ({ events: [] }) } }));
  const alert = page.getByRole('alert');
  for (const [route, text] of [
    ['events?status=failed', 'no filter status. It takes q, source, state'],
    ['deliveries?state=failed&state=pending', 'gives state more than once'],
    ['rejects?type=order.paid', 'no filter type'],
    ['destinations?name=crm', 'no filter name'],
    ['?since=2d', 'since is one of 1h, 6h'],
    ['events?ids=evt_1', 'Id: expected 24 hex digits'],
    ['events?since=soon', 'such as 2027-02-01T14:00:00Z'],
    ['tenants?failing=x', 'Health: expected true or false'],
    ['deliveries?eventId=12', 'Event id: expected 24 hex digits'],
  ]) {
    await visit(page, route);
    await textOf(alert).toContain(text);
    expect(await page.locator('tbody tr').count()).toBe(0);
  }

  await visit(page, 'sources/shop');
  await button(page, 'Reconcile now…').click();
  await page.getByLabel('From').fill('2021-01-01T00:00');
  await page.getByLabel('Until').fill('2020-01-01T00:00');
  await button(page, 'Reconcile').click();
  await textOf(alert).toBe('From: is later than Until');

  await page.route(/api\/destinations/, (route) => route.fulfill({ json: {} }));
  await visit(page, 'destinations');
  await textOf(alert).toMatch(/^The dashboard ran into a fault\. Reload it/);
});

test('lists an alert that is firing before a page of newer ones that are resolved', async () => {
  const gateway = await startFailingShop(['a']);
  await checkAlerts(gateway.runtime);
  const incidents = gateway.collection('incidents');
  const { _id, openKey: _openKey, ...firing } = await incidents.findOne();
  await incidents.insertMany(Array.from({ length: 51 }, () => ({ ...firing, resolvedAt: new Date() })));
  const page = await openDashboard(gateway, 'alerts');
  const rows = rowsOf(page, 'Alerts');
  await textOf(rows.first()).toMatch(/^Firing Events have failed/);
  await page.getByRole('link', { name: 'Older' }).click();
  await textOf(rows).toMatch(/^Resolved/);
  expect(await cliFor(gateway).ok('alerts --all --limit 5')).toMatch(/^shop .* FIRING/);
});

test("an alert's count is that of the figure beside it", async () => {
  const gateway = await startFailingShop(['a']);
  await checkAlerts(gateway.runtime);
  for (const id of 'bc') await gateway.send('shop', {}, { id });
  await untilCount(gateway, 'failed', 3);
  expect(await cliFor(gateway).ok('alerts')).toContain('failed for good: 3.');
  const page = await openDashboard(gateway);
  await textOf(page.locator('main')).toMatch(/Failed for good: 3\. .* Failed 3 /);
});
