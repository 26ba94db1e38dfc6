import { readFile } from 'node:fs/promises';
import { expect, onTestFinished, test as anyTest } from 'vitest';
import { hmac } from '../../providers/index.js';
import { PermanentError } from '../../src/index.js';
import { ADMIN_TOKEN, SECRET, startGateway } from '../support/gateway.js';
import { CHROMIUM, launchChromium } from './chromium.js';

const isSkipped = !CHROMIUM && !process.env.CI;
if (isSkipped)
  process.stderr.write("SKIPPING the dashboard's browser tests: there is no chromium on PATH.\n");

/** In CI, a missing browser fails it. */
export const test = anyTest.skipIf(isSkipped);

/** Browsers treat 127.0.0.1 as secure. Under this name, the same server is plain HTTP to them. */
export const PLAIN_HOST = 'gateway.test';

/** One for all of this process's test files. Playwright ends it with the process. */
let browser;

/** A tab of a fresh profile. An uncaught error, a dialog or a breach of the security policy fails the test. */
export async function newPage(options) {
  browser ??= launchChromium([`--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`, '--no-proxy-server']);
  const context = await (await browser).newContext({ viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(45_000);
  const faults = [];
  context.on('weberror', (fault) => faults.push(fault.error().message));
  context.on('dialog', (dialog) => (faults.push(dialog.message()), void dialog.dismiss()));
  context.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

export async function openDashboard({ adminUrl }, route = '', { token = ADMIN_TOKEN, ...options } = {}) {
  const page = await newPage(options);
  await page.goto(`${adminUrl}/#token=${token}`);
  await page.getByRole('heading', { name: 'Overview' }).waitFor();
  if (route) await visit(page, route);
  return page;
}

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };

/** With a key press, as typing an address takes, or the next click could count as the second of a double click. */
export async function visit(page, route) {
  await page.keyboard.press('Shift');
  await page.evaluate((hash) => void (location.hash = hash), `#/${route}`);
}

export const source = (options) => hmac({ secrets: [SECRET], handlers: { '*': () => {} }, ...options });

export const startShop = (options, config) => startGateway({ sources: { shop: source(options) }, ...config });

/** Its events fail unless they are replayed. `replayed` has the external id of each that was. */
export async function startFailingShop(ids, options, config) {
  const replayed = [];
  const handle = ({ externalId }, { replay }) => {
    if (!replay) throw new PermanentError('not now');
    replayed.push(externalId);
  };
  const gateway = await startShop({ handlers: { '*': handle }, ...options }, config);
  for (const id of ids) await gateway.send('shop', {}, { id, type: `order.${id}` });
  await untilCount(gateway, 'failed', ids.length);
  return { ...gateway, replayed };
}

export const untilCount = (gateway, state, count) => expect.poll(() => gateway.count({ state })).toBe(count);

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const rowsOf = (page, table) => page.getByRole('table', { name: table }).locator('tbody tr');
export const panelOf = (page) => page.getByRole('complementary');

export async function downloadedBy(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  return readFile(await download.path());
}

/** The visible text, with white space collapsed, as it comes to be. */
export const textOf = (locator) => expect.poll(async () => (await locator.innerText()).replace(/\s+/g, ' '));
export const countOf = (locator) => expect.poll(() => locator.count());
