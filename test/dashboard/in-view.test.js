import { expect } from 'vitest';
import { seedEvents } from '../support/operating.js';
import {
  button,
  countOf,
  openDashboard,
  rowsOf,
  startFailingShop,
  startShop,
  test,
  textOf,
  untilCount,
  visit,
} from './support.js';

test("the browser's Back closes a dialog, which would act on other filters than those behind it", async () => {
  const gateway = await startFailingShop(['a', 'b']);
  await gateway.send('shop', {}, { secret: 'wrong' });
  const page = await openDashboard(gateway);
  for (const [narrow, wide, action] of [
    ['events?type=order.a', 'events', 'Replay…'],
    ['rejects?address=10.0.0.1', 'rejects', 'Recover…'],
  ]) {
    await visit(page, narrow);
    await visit(page, wide);
    await button(page, action).click();
    await page.getByRole('dialog').waitFor();
    await page.goBack();
    await countOf(page.getByRole('dialog')).toBe(0);
  }
});

test('a selected row is left out once it has changed, or if nothing would run it', async () => {
  const gateway = await startFailingShop(['a', 'b']);
  const [a] = await gateway.events();
  await seedEvents(gateway, 1, () => ({ source: 'removed', state: 'failed' }));
  const page = await openDashboard(gateway, 'events');
  const rows = rowsOf(page, 'Events');
  await countOf(rows).toBe(3);
  for (const box of await rows.getByRole('checkbox').all()) await box.check();
  await gateway.admin(`/api/events/${a._id}/replay`, { body: {} });
  await textOf(rows.filter({ hasText: 'order.a' })).toContain('Processed');

  await button(page, 'Replay 2…').click();
  await textOf(page.getByRole('dialog')).toMatch(
    /will run: \* 1 event Left out: 2 .* no longer in the config/,
  );
  await button(page, 'Replay 1 event').click();
  await textOf(page.getByRole('status')).toBe('Queued 1 event.');
  await untilCount(gateway, 'processed', 2);
  expect(gateway.replayed).toEqual(['a', 'b']);
});

test('an action is not offered for records that the filter leaves out', async () => {
  const gateway = await startShop();
  for (const n of [1, 2]) await gateway.send('shop', { n }, { id: 'same' });
  const page = await openDashboard(gateway);
  for (const [route, action, count] of [
    ['events?state=pending,failed', 'Dismiss…', 1],
    ['events?state=pending', 'Dismiss…', 0],
    ['rejects', 'Release conflicts…', 1],
    ['rejects?reason=bad_signature', 'Release conflicts…', 0],
  ]) {
    await visit(page, route);
    await countOf(button(page, action)).toBe(count);
  }
});

test('a search says when it has not listed every reject', async () => {
  const gateway = await startShop();
  for (let n = 0; n < 51; n++) await gateway.send('shop', { note: 'haystack' }, { secret: 'wrong' });
  const page = await openDashboard(gateway, 'events?q=haystack');
  await countOf(rowsOf(page, 'Refused requests')).toBe(50);
  await textOf(page.locator('main')).toContain('There may be older ones.');
});
