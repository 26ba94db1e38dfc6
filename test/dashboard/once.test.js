import { expect } from 'vitest';
import { destinationAt, startReceiver } from '../support/receiver.js';
import {
  button,
  countOf,
  openDashboard,
  panelOf,
  rowsOf,
  startFailingShop,
  test,
  textOf,
  untilCount,
  visit,
} from './support.js';

/** What the page has asked to change or download. */
function actionsOf(page) {
  const asked = [];
  page.on('request', (request) => {
    const isAction = request.method() !== 'GET' || request.url().endsWith('/fixture');
    if (isAction && !request.postData()?.includes('"dryRun":true'))
      asked.push(request.url().split('/').at(-1));
  });
  return asked;
}

/** The second click waits for `between`, but bears the time that a mouse would give it, so load changes nothing. */
async function doubleClick(target, gapMs, between) {
  await target.hover();
  const { x, y, width, height } = await target.boundingBox();
  const devtools = await target.page().context().newCDPSession(target.page());
  const at = { x: x + width / 2, y: y + height / 2, button: 'left', clickCount: 1 };
  async function click(timeMs) {
    for (const type of ['mousePressed', 'mouseReleased'])
      await devtools.send('Input.dispatchMouseEvent', { type, ...at, timestamp: timeMs / 1000 });
  }
  const start = Date.now();
  await click(start);
  await between?.();
  await click(start + gapMs);
  await countOf(target.page().locator('[aria-disabled=true]')).toBe(0);
}

test('a double click does the first action alone, whatever is under the pointer by then', async () => {
  const receiver = await startReceiver();
  const destinations = { crm: destinationAt(receiver), erp: destinationAt(receiver) };
  const gateway = await startFailingShop(['a', 'b', 'c'], { forward: ['crm'] }, { destinations });
  await gateway.admin('/api/destinations/erp/disable', { body: {} });
  const [a, b] = await gateway.events();
  const page = await openDashboard(gateway, `events/${a._id}`);
  const asked = actionsOf(page);
  const panel = panelOf(page);

  await doubleClick(button(panel, 'Replay'), 400, () => textOf(panel).toContain('Processed'));
  await visit(page, `events/${b._id}`);
  await textOf(panel).toContain('order.b');
  await doubleClick(button(panel, 'Dismiss'), 400, () => countOf(button(panel, 'Dismiss')).toBe(0));
  await visit(page, `deliveries/${(await gateway.admin('/api/deliveries')).body.items[0].id}`);
  await doubleClick(button(panel, 'Send again'), 80);
  await visit(page, 'destinations');
  await doubleClick(button(page, 'Enable'), 400, () => countOf(button(page, 'Disable')).toBe(2));
  await visit(page, 'events');
  await button(page, 'Replay…').click();
  await doubleClick(button(page, 'Replay 1 event'), 400, () => countOf(page.getByRole('dialog')).toBe(0));
  expect(await panel.count()).toBe(0);
  await untilCount(gateway, 'processed', 2);
  await visit(page, 'sources/shop');
  await doubleClick(button(page, 'Pause'), 400, () => button(page, 'Resume').waitFor());
  await button(page, 'Resume').evaluate((resume) => (resume.click(), resume.click()));
  await button(page, 'Pause').waitFor();

  expect(asked).toEqual(['replay', 'dismiss', 'replay', 'enable', 'replay', 'pause', 'resume']);
  expect(gateway.replayed).toEqual(['a', 'c']);
});

test('acts on the selected rows that were confirmed, once each, and keeps the focus near', async () => {
  const gateway = await startFailingShop(['a', 'b', 'c', 'd', 'e', 'f']);
  const [, , c] = await gateway.events();
  const page = await openDashboard(gateway, 'events?state=failed');
  const [rows, focused] = [rowsOf(page, 'Events'), page.locator(':focus')];
  const row = (id) => rows.filter({ hasText: `order.${id}` });
  for (const id of ['a', 'b', 'c']) await row(id).getByRole('checkbox').check();
  expect(await panelOf(page).count()).toBe(0);
  await button(page, 'Replay 3…').click();
  await button(page, 'Replay 3 events').waitFor();
  await gateway.admin(`/api/events/${c._id}/replay`, { body: {} });
  await untilCount(gateway, 'processed', 1);

  await page.route(/replay$/, (route) => route.abort(), { times: 1 });
  await button(page, 'Replay 3 events').click();
  await textOf(page.getByRole('dialog')).toContain('not answering');
  await button(page, 'Replay 3 events').click();
  await textOf(page.getByRole('status')).toContain('Queued 2 events. Left out 1 that had changed.');
  await untilCount(gateway, 'processed', 3);
  expect(gateway.replayed).toEqual(['c', 'a', 'b']);
  await countOf(page.getByRole('group', { name: 'Selection' })).toBe(0);

  await countOf(rows).toBe(3);
  await row('e').getByRole('link').click();
  await page.locator('pre.code').waitFor();
  for (const key of ['Shift+Tab', 'Tab', 'Shift+Tab', 'Tab']) {
    await page.keyboard.press(key);
    expect(await panelOf(page).locator(':focus').count()).toBe(1);
  }
  await button(panelOf(page), 'Dismiss').press('Enter');
  await countOf(button(panelOf(page), 'Dismiss').or(row('e'))).toBe(0);
  expect(await focused.getAttribute('class')).toBe('panel');
  await page.keyboard.press('Escape');
  await textOf(focused).toContain('order.d');
  await gateway.admin('/api/events/dismiss', { body: { source: 'shop', externalId: 'd' } });
  await textOf(focused).toContain('order.f');

  await page.keyboard.press('x');
  await button(page, 'Dismiss 1…').click();
  await button(page, 'Dismiss 1 event').click();
  await untilCount(gateway, 'ignored', 3);
});
