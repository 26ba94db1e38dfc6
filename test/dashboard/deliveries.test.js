import { expect } from 'vitest';
import { cliFor } from '../support/cli.js';
import { destinationAt, startForwarding, startReceiver } from '../support/receiver.js';
import { until } from '../support/until.js';
import { button, countOf, openDashboard, panelOf, rowsOf, test, textOf, visit } from './support.js';

test('says that a delivery is held, and why, and keeps a success when its resend is refused', async () => {
  const receiver = await startReceiver();
  const gateway = await startForwarding({ crm: destinationAt(receiver) });
  const cli = cliFor(gateway);
  const page = await openDashboard(gateway, 'destinations');
  const card = page.getByRole('region', { name: 'crm' });
  await textOf(card).toMatch(/^crm Unproven/);
  expect(await cli.ok('destinations list')).toContain('unproven');

  await button(card, 'Disable').click();
  await button(card, 'Enable').waitFor();
  await expect
    .poll(async () => (await gateway.admin('/api/destinations')).body.items[0].state)
    .toBe('disabled');
  await gateway.send('shop');
  // The worker claims it for a moment, and a copy made then would stay running.
  const delivery = await until('it waits', () =>
    gateway.collection('deliveries').findOne({ state: 'pending' }),
  );
  await gateway.collection('deliveries').insertOne({ ...delivery, _id: undefined, destination: 'old' });
  await visit(page, 'deliveries');
  await countOf(rowsOf(page, 'Deliveries').filter({ hasText: 'Held' })).toBe(2);
  await textOf(page.getByRole('note').filter({ hasText: 'old' })).toMatch(
    /no longer in the config.* put back\.$/,
  );
  expect(await cli.ok('deliveries list')).toMatch(
    /^(?=.*held: destination disabled)(?=.*held: destination removed)/s,
  );
  await visit(page, `events/${delivery.eventId}`);
  await textOf(panelOf(page)).toContain('Held for crm');

  await visit(page, `deliveries/${delivery._id}`);
  await textOf(panelOf(page)).toMatch(/Held .*crm is disabled/);
  await button(panelOf(page), 'Enable').click();
  await gateway.untilDeliveries({ state: 'delivered' });
  const figures = async () => (await gateway.admin('/api/destinations')).body.items[0];
  await expect.poll(figures).toMatchObject({ deliveredWithin24h: 1 });
  const { timeToDeliverMs } = await figures();

  receiver.answer = () => 400;
  await button(page, 'Send again').click();
  await expect
    .poll(figures)
    .toMatchObject({ deliveries: { failed: 1 }, resent: 1, deliveredWithin24h: 1, timeToDeliverMs });
  await visit(page, `events/${delivery.eventId}`);
  await textOf(panelOf(page)).toMatch(/Delivered to crm .*a resend failed/);
  await gateway.send('shop');
  await gateway.untilDeliveries({ state: 'failed' }, 2);
  await visit(page, 'destinations');
  await textOf(card).toMatch(/Delivered 0 and 1 before a resend Waiting 0 Failed 2 Within 24 h 50%/);
});
