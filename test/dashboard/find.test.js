import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { seedEvents } from '../support/operating.js';
import { button, countOf, openDashboard, rowsOf, startShop, textOf, untilCount, visit } from './support.js';

test('one box finds any id or text, exact matches first; a search shows its progress and stops', async () => {
  const gateway = await startShop({ index: ['email'], resource: ({ payload }) => payload.order });
  await seedEvents(gateway, 150, () => ({ source: 'shop', body: Buffer.from('{"note":"Haystack"}') }));
  await gateway.send('shop', { order: 12345, email: 'ada@example.com' }, { id: 'exact' });
  await gateway.send('shop', { phone: '5551234599' }, { id: 'partial' });
  await gateway.send('shop', { order: 12345 }, { secret: 'wrong' });
  await untilCount(gateway, 'processed', 152);
  const [event] = await gateway.events({ externalId: 'exact' });

  const page = await openDashboard(gateway, 'events');
  const rows = rowsOf(page, 'Events');
  const progress = page.getByRole('group', { name: 'Progress of the search' });
  async function search(text) {
    await page.getByRole('searchbox', { name: 'Search' }).fill(text);
    await page.keyboard.press('Enter');
  }
  await textOf(rows.nth(1)).toContain('12345 exact');
  await search('12345');
  await textOf(progress).toContain('Searched to the end. Read 152 payloads; found 2 events.');
  expect(await rows.allInnerTexts()).toEqual([
    expect.stringMatching(/exact\s+Resource/),
    expect.stringMatching(/partial\s+Part of a value/),
  ]);
  await countOf(rowsOf(page, 'Refused requests')).toBe(1);
  expect(await button(page, 'Replay…').count()).toBe(0);
  await search(' ADA@example.com ');
  await textOf(rows.first()).toContain('exact Mention');
  await search(String(event._id));
  await textOf(rows.first()).toContain('exact Id');
  // Or a later page of this search could be the request that is held below.
  await textOf(progress).toContain('Searched to the end.');

  // Held on its way, as in a large database.
  await page.route('**/api/find/payloads*', () => {}, { times: 1 });
  await search('haystack');
  await button(page, 'Stop').click();
  await textOf(progress).toContain('Stopped before the end. Read 0 payloads');
  await button(page, 'Search on').click();
  await textOf(progress).toMatch(/Stopped before the end. Read 102 payloads, back to .*; found 100 events/);
  await button(page, 'Search on').click();
  await countOf(rows).toBe(150);

  await visit(page, `events?ids=${event._id}`);
  await countOf(rows).toBe(1);
  await visit(page, 'events?contains=555123');
  await textOf(rows.first()).toContain('partial');
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export').click()]);
  expect(JSON.parse(readFileSync(await download.path(), 'utf8')).payload).toEqual({ phone: '5551234599' });
  await visit(page, 'events?mention=x');
  await textOf(page.getByRole('alert')).toContain('no filter mention');
});

test("retires the config's secret, and warns before the last live one goes", async () => {
  const gateway = await startShop();
  await gateway.admin('/api/sources/shop/secrets', { body: { value: 'the-new-secret' } });
  const page = await openDashboard(gateway, 'sources/shop');
  const rows = rowsOf(page, 'Secrets');
  await button(rows.last(), 'Retire…').click();
  await button(page, 'Retire secret').click();
  await textOf(rows.last()).toMatch(/Retired config-\w+ It can be removed from the config/);
  expect((await gateway.send('shop')).status).toBe(401);

  await button(page, 'Retire…').click();
  await textOf(page.getByRole('dialog')).toContain('This is the last live secret of shop');
  await button(page, 'Retire the last live secret').click();
  await page.getByText('No secret is live').waitFor();
});
