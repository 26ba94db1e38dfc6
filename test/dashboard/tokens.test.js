import { expect } from 'vitest';
import { makeToken } from '../support/operating.js';
import {
  button,
  countOf,
  downloadedBy,
  openDashboard,
  panelOf,
  rowsOf,
  startFailingShop,
  test,
  textOf,
  visit,
} from './support.js';

test('a token is made, shows only what it allows, is named in the audit and is revoked', async () => {
  const gateway = await startFailingShop(['one']);
  const [{ _id }] = await gateway.events();
  const admin = await openDashboard(gateway, 'tokens');
  await button(admin, 'Create a token…').click();
  await admin.getByLabel('Name').fill('ada');
  await admin.getByLabel('operate').check();
  await button(admin, 'Create token').click();
  const shown = admin.getByRole('dialog', { name: 'The token for ada' });
  const token = await shown.locator('code').innerText();
  await button(shown, 'Close').click();
  await textOf(rowsOf(admin, 'Tokens')).toMatch(/ada read ?operate/);
  // A dialog's content goes with its `close` event, which comes after the click.
  await countOf(admin.locator('dialog')).toBe(0);
  expect(await admin.content()).not.toContain(token);

  const ada = await openDashboard(gateway, '', { token });
  const refusals = [];
  ada.on('response', (response) => response.status() === 403 && refusals.push(response.url()));
  const buttons = () => ada.locator('main button').allInnerTexts();
  expect(await ada.getByRole('navigation', { name: 'Pages' }).innerText()).not.toMatch(/Tokens|Audit/);
  await visit(ada, 'audit');
  await ada.getByText('This page needs the scope admin').waitFor();
  await visit(ada, 'sources/shop');
  await button(ada, 'Pause').waitFor();
  expect((await buttons()).join()).not.toMatch(/Add a secret|Retire/);
  await visit(ada, 'events?q=one');
  await countOf(rowsOf(ada, 'Events')).toBe(1);
  await visit(ada, `events/${_id}`);
  await textOf(panelOf(ada)).toContain('The payload and the headers need the scope payloads');
  expect(await ada.locator('main').innerText()).not.toContain('not now');
  expect((await buttons()).join()).not.toMatch(/Export|Download|fixture/);
  await button(panelOf(ada), 'Replay').click();
  await expect.poll(() => gateway.replayed).toEqual(['one']);
  expect(refusals).toEqual([]);

  await admin.getByRole('link', { name: 'ada' }).click();
  await rowsOf(admin, 'Audit')
    .filter({ hasText: `POST /api/events/${_id}/replay` })
    .click();
  await textOf(panelOf(admin)).toMatch(/Actor ada .*"replayed": 1/);
  await admin.keyboard.press('Escape');
  const exported = String(await downloadedBy(admin, 'Export'))
    .trim()
    .split('\n');
  expect(exported.map((line) => JSON.parse(line).actor)).toEqual(['ada', 'ada']);

  await visit(admin, 'tokens');
  await button(admin, 'Revoke…').click();
  await button(admin, 'Revoke token').click();
  await ada.getByRole('heading', { name: 'Sign in' }).waitFor();

  await ada.getByLabel('Token').fill((await makeToken(gateway, ['metrics'])).token);
  await button(ada, 'Sign in').click();
  await textOf(ada.getByRole('alert')).toContain('needs the scope read');
});
