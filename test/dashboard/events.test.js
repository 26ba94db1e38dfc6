import { expect } from 'vitest';
import { token } from '../../providers/index.js';
import { PermanentError } from '../../src/index.js';
import { destinationAt, startReceiver } from '../support/receiver.js';
import { SECRET, startGateway } from '../support/gateway.js';
import {
  button,
  countOf,
  downloadedBy,
  openDashboard,
  panelOf,
  rowsOf,
  source,
  startFailingShop,
  startShop,
  test,
  textOf,
  untilCount,
  visit,
} from './support.js';

test("shows an event's query, and leads from a repeat to the first", async () => {
  const gateway = await startGateway({ sources: { bell: token({ secrets: [SECRET] }) } });
  for (const _ of [1, 2]) await gateway.post('bell?door=<b>front', { headers: { authorization: SECRET } });
  const [first, repeat] = await gateway.events();
  const page = await openDashboard(gateway, `events/${repeat._id}`);
  await page.getByText('door=<b>front').waitFor();
  await page.getByRole('link', { name: String(first._id) }).click();
  await page.getByText('Repeat of').waitFor({ state: 'detached' });
  expect(page.url()).toContain(`events/${first._id}`);
});

test('keeps filters and pages in the URL', async () => {
  const gateway = await startGateway({ sources: { shop: source(), billing: source() } });
  await gateway.send('billing', {}, { type: 'invoice.paid', id: 'in & 1' });
  await gateway.send('billing', {}, { type: 'refund.made' });
  await Promise.all(Array.from({ length: 50 }, () => gateway.send('shop', {}, { type: 'invoice.sent' })));
  const page = await openDashboard(gateway, 'events');
  const rows = rowsOf(page, 'Events');
  await page.getByText('52 events').waitFor();
  await page.getByRole('link', { name: 'Older' }).click();
  await countOf(rows).toBe(2);

  await page.getByLabel('Type').fill('invoice.*');
  await page.keyboard.press('Enter');
  await countOf(rows).toBe(50);
  await page.getByLabel('Source').selectOption('billing');
  await page.getByLabel('Time').selectOption('Last hour');
  await button(page, 'More').click();
  await page.getByLabel('External id').fill('in & 1');
  await page.keyboard.press('Enter');
  expect(new URL(page.url()).hash).toBe(
    '#/events?type=invoice.*&source=billing&since=1h&externalId=in+%26+1',
  );

  await page.reload();
  await textOf(rows).toContain('invoice.paid');
  expect(await page.getByLabel('External id').inputValue()).toBe('in & 1');
  await page.goBack();
  await expect.poll(() => page.url()).not.toContain('externalId');

  await visit(page, 'events?until=2020-01-01T00:00:00Z');
  await page.getByText('Nothing matches').waitFor();
  await visit(page, 'events?state=finished');
  await textOf(page.getByRole('alert')).toContain('State: expected pending');
  await visit(page, `events/${'0'.repeat(24)}`);
  await textOf(panelOf(page).getByRole('alert')).toContain('no such event');
});

test('shows new events as they come, without wiping what is being typed', async () => {
  const gateway = await startShop();
  const page = await openDashboard(gateway, 'events');
  await page.getByText('npx hookkeep send shop').waitFor();
  await page.getByLabel('Type').fill('half typ');
  await gateway.send('shop', {}, { type: 'order.paid' });
  await textOf(rowsOf(page, 'Events')).toContain('Processed order.paid shop');
  expect(await page.getByLabel('Type').inputValue()).toBe('half typ');
  await page.getByLabel('Type').clear();

  await page.clock.install();
  await button(page, 'Live').click();
  // The shell goes on asking for the sources, which marks that the page's timers have run.
  const passTime = () => Promise.all([page.waitForResponse(/api\/sources/), page.clock.fastForward(60_000)]);
  await passTime();
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  await gateway.send('shop');
  await passTime();
  expect(asked.filter((url) => url.includes('api/events'))).toEqual([]);
  await button(page, 'Live').click();
  await countOf(rowsOf(page, 'Events')).toBe(2);
});

test('lists events while the counts, which take longest in a large database, are still out', async () => {
  const gateway = await startShop();
  await gateway.send('shop', {}, { type: 'order.paid' });
  const page = await openDashboard(gateway, 'alerts');
  const held = [];
  await page.route(/api\/(stats|events\/count)/, (route) => void held.push(route.request().url()));
  await visit(page, '');
  await textOf(page.getByRole('region', { name: 'shop' })).toContain('Accepted 1');
  await visit(page, 'events');
  await textOf(rowsOf(page, 'Events')).toContain('order.paid');
  await gateway.send('shop');
  await countOf(rowsOf(page, 'Events')).toBe(2);
  // The overview's own count has a time range.
  expect(held.filter((url) => url.endsWith('count'))).toHaveLength(1);
});

test('shows exact digits and the timeline, downloads the exact bytes, and dismisses and replays one event', async () => {
  const handle = (_event, { replay }) => {
    if (!replay) throw new Error('the ledger is locked');
  };
  const gateway = await startShop(
    { handlers: { 'order.*': handle }, retry: [10], forward: ['crm'] },
    { destinations: { crm: destinationAt(await startReceiver()) } },
  );
  const body = '{"id":820982911946154508123, "price":1.10,"rate":1e-7,"note":"café \\"x\\": 1"}';
  await gateway.send('shop', body, { type: 'order.paid' });
  await untilCount(gateway, 'failed', 1);
  const page = await openDashboard(gateway, 'events');
  await rowsOf(page, 'Events').getByText('shop').click();

  expect(await page.locator('pre.code').innerText()).toBe(
    '{\n  "id": 820982911946154508123,\n  "price": 1.10,\n  "rate": 1e-7,\n  "note": "café \\"x\\": 1"\n}',
  );
  expect(String(await downloadedBy(page, 'Download'))).toBe(body);
  expect(JSON.parse(await downloadedBy(page, 'Test fixture'))).toMatchObject({ type: 'order.paid' });
  const timeline = page.getByRole('region', { name: 'Timeline' });
  await textOf(timeline).toMatch(
    /Received.*Attempt 1 failed handler order\.\*.*ledger is locked.*Attempt 2 failed/,
  );
  await textOf(timeline).toContain('Delivered to crm answered 200');

  await button(panelOf(page), 'Dismiss').click();
  await textOf(timeline).toContain('Dismissed by an operator');
  await button(panelOf(page), 'Replay').click();
  await textOf(timeline).toContain('Replay 1, attempt 1 succeeded');
  expect(await gateway.count({ state: 'processed' })).toBe(1);
});

test('lays out only JSON, keeps a form value on its line, and copies what was sent', async () => {
  const gateway = await startShop();
  const page = await openDashboard(gateway);
  await page.evaluate(() =>
    addEventListener('paste', (event) => (window.pasted = event.clipboardData.getData('text'))),
  );
  const cut = `[INFO] ${'a, '.repeat(50_000)}`;
  for (const [type, body, shown] of [
    ['application/json', '{"a" :[1.10]}\r\n', '{\n  "a": [\n    1.10\n  ]\n}'],
    ['text/plain', '[INFO] paid: 1, due: 2', '[INFO] paid: 1, due: 2'],
    ['text/plain', '[2027-01-01 12:00]', '[2027-01-01 12:00]'],
    ['text/plain', '[404] "Not found", 3', '[404] "Not found", 3'],
    ['text/plain', cut, cut.slice(0, 128 * 1024)],
    [
      'application/x-www-form-urlencoded',
      'note=hi%0Aadmin%3Dtrue&a%3Db=c+d',
      'note="hi\\nadmin=true"\n"a=b"=c d',
    ],
  ]) {
    await gateway.post('shop', { body, headers: { 'content-type': type } });
    await visit(page, `rejects/${(await gateway.admin('/api/rejects')).body.items[0].id}`);
    await expect.poll(() => page.locator('pre.code').textContent()).toBe(shown);
    if (body === cut) continue;
    await button(page, 'Copy the body').press('Enter');
    await page.getByLabel('Address', { exact: true }).press('ControlOrMeta+v');
    await expect.poll(() => page.evaluate(() => window.pasted)).toBe(body);
    await page.getByLabel('Address', { exact: true }).clear();
  }
});

test('replays the events that it counted, and no others', async () => {
  const gateway = await startFailingShop(['a', 'b', 'c']);
  await gateway.send('shop', {}, { id: 'other', type: 'refund.made' });
  await untilCount(gateway, 'failed', 4);
  const page = await openDashboard(gateway, 'events?type=order.*');
  await button(page, 'Replay…').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('State').selectOption('processed');
  await textOf(dialog).toContain('0 events can be replayed');
  expect(await button(dialog, 'Replay').isDisabled()).toBe(true);
  await dialog.getByLabel('State').selectOption('failed');
  await button(dialog, 'Replay 3 events').waitFor();

  await gateway.send('shop', {}, { id: 'late', type: 'order.paid' });
  await untilCount(gateway, 'failed', 5);
  await dialog.getByLabel('Rate').fill('100');
  await button(dialog, 'Replay 3 events').click();
  await textOf(page.getByRole('status')).toContain('Queued 3 events.');
  await untilCount(gateway, 'processed', 3);
  expect(gateway.replayed.sort()).toEqual(['a', 'b', 'c']);
});

test('shows the start of a 25 MB body in few elements, and downloads all of it', async () => {
  const gateway = await startShop({ maxBodySize: '26mb' });
  const body = Buffer.from(`[${'{"id":1,"paid":true},'.repeat(1_250_000)}0]`);
  expect((await gateway.send('shop', body)).status).toBe(200);
  const [{ _id }] = await gateway.events();
  const page = await openDashboard(gateway, `events/${_id}`);
  await textOf(page.getByRole('region', { name: 'Payload' })).toMatch(
    /^Payload 25 MB Download Only the start is shown/,
  );
  expect(await page.locator('*').count()).toBeLessThan(5000);
  expect((await downloadedBy(page, 'Download')).equals(body)).toBe(true);
});

test('shows markup in a payload, header, type, id, error, reply or path as text', async () => {
  const markup = (name) =>
    `<img src=x onerror=alert(1)><script>alert(2)</script><b style="color:red">${name}</b>`;
  const receiver = await startReceiver(
    (_request, response) => void response.writeHead(500).end(markup('reply')),
  );
  const fail = () => Promise.reject(new PermanentError(markup('error')));
  const gateway = await startShop(
    { handlers: { '*': fail }, forward: ['crm'], resource: () => 'javascript:alert(3)' },
    { destinations: { crm: destinationAt(receiver) } },
  );
  const headers = { 'x-note': markup('header') + 'x'.repeat(2000), 'content-type': 'text/html' };
  await gateway.send(
    'shop',
    { html: '</pre><img src=x onerror=alert(4)>' },
    { id: markup('id'), type: markup('type'), headers },
  );
  await gateway.post(encodeURIComponent('<img src=x>'), { body: markup('body'), headers });
  const page = await openDashboard(gateway);

  for (const [list, texts] of [
    [
      'Events',
      [
        ...['type', 'id', 'error', 'header'].map(markup),
        '</pre><img src=x onerror=alert(4)>',
        'javascript:alert(3)',
      ],
    ],
    ['Deliveries', ['type', 'id', 'reply'].map(markup)],
    ['Rejects', ['header', 'body'].map(markup)],
  ]) {
    await visit(page, list.toLowerCase());
    await rowsOf(page, list).getByRole('link').click();
    for (const text of texts) await textOf(panelOf(page)).toContain(text);
    expect(await page.locator('main :is(img, script, b, a:not([href^="#/"]))').count()).toBe(0);
    expect(await panelOf(page).evaluate((panel) => panel.scrollWidth - panel.clientWidth)).toBe(0);
  }
});

test('can be worked by keyboard alone', async () => {
  const gateway = await startShop();
  for (const type of ['first', 'second', 'third']) await gateway.send('shop', {}, { type });
  const page = await openDashboard(gateway);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const [rows, title, focused] = [
    rowsOf(page, 'Events'),
    panelOf(page).locator('h2').first(),
    page.locator(':focus'),
  ];
  await press('g', 'e');
  await countOf(rows).toBe(3);
  await press('j', 'j', 'Enter');
  await textOf(title).toBe('second');
  await press('j');
  await textOf(title).toBe('first');
  await press('Escape');
  await countOf(panelOf(page)).toBe(0);
  await textOf(focused).toBe('first');

  await press('/', 'Tab', 't', 'h', 'i', 'r', 'd', 'Enter');
  await countOf(rows).toBe(1);
  await press('Shift+Tab', 'Shift+Tab', 'Enter');
  await page.getByRole('dialog', { name: 'Replay events' }).waitFor();
  await press('Escape');
  await textOf(focused).toBe('Replay…');
  await press('?');
  await textOf(page.getByRole('dialog')).toContain('Next row');
});
