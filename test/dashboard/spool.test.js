import { expect } from 'vitest';
import { buildSite, sendAll } from '../spool/support.js';
import { button, openDashboard, test, textOf } from './support.js';

test('what waits in the spool is shown while the database is down, also after a reload', async () => {
  const site = await buildSite();
  const gateway = await site.start();
  const page = await openDashboard(gateway);
  site.link.cut();
  expect(await sendAll(gateway, ['a', 'b'])).toEqual([200]);
  await page.reload();
  const notice = page.getByRole('note').filter({ hasText: 'In the spool' });
  await textOf(notice).toMatch(/2 requests.*senders get 200/);
  site.link.restore();
  await notice.waitFor({ state: 'detached' });
});

test('a database that has gone silent is told of, on a page whose own reads only hang', async () => {
  const site = await buildSite();
  const page = await openDashboard(await site.start(), 'events');
  await button(page, 'Live').waitFor();
  site.link.silence();
  await textOf(page.getByRole('alert')).toMatch(/^The database is not answering\./);
  await button(page, 'Offline').waitFor();

  await page.route(/\/api\//, (route) => route.abort());
  await textOf(page.getByRole('alert')).toMatch(/^The gateway is not answering/);
  site.link.cut();
});
