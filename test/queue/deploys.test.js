import { expect, test } from 'vitest';
import { checkAlerts } from '../../src/monitoring/alerts/schedule.js';
import { cliFor } from '../support/cli.js';
import { startPlatform } from '../support/endpoints.js';
import { gate, startPay, untilState } from '../support/pay.js';
import { destinationAt, startForwarding, startReceiver } from '../support/receiver.js';

const messages = ({ logs }) => logs.map(({ msg }) => msg).join('\n');

test('an old worker leaves a source to a later one with another config, and takes it back when that stops', async () => {
  const receiver = await startReceiver();
  const old = await startPay({ handlers: { other: () => {} } });
  const handled = new Set();
  const handlers = { other: () => {}, 'test.event': ({ id }) => void handled.add(id) };
  const destinations = { crm: destinationAt(receiver) };
  const fresh = await startPay({ handlers, forward: ['crm'] }, { destinations }, { uri: old.uri });

  await Promise.all(Array.from({ length: 200 }, (_, n) => [old, fresh][n % 2].send('pay', { n })));
  await expect.poll(() => old.count({ finishedAt: { $exists: true } })).toBe(200);
  expect(handled.size).toBe(200);
  await expect.poll(() => new Set(receiver.externalIds()).size).toBe(200);
  expect(messages(old)).toMatch(/left a source to a worker that started later/);

  await fresh.stop();
  await old.send('pay');
  expect(await untilState(old, 'ignored')).toMatchObject([{ ignoredBecause: 'unwanted' }]);
});

test('a later worker that has died holds its sources only until its heartbeat runs out', async () => {
  const old = await startPay({ handlers: { '*': () => {} } }, { leaseTime: 500 });
  const renewedAt = new Date();
  const presence = { startedAt: renewedAt, configs: [{ lane: 'pay', digest: 'another' }] };
  await old.collection('leases').insertOne({ leases: [], leaseMs: 1000, renewedAt, presence });
  await old.send('pay');
  const [{ finishedAt }] = await untilState(old, 'processed');
  expect(finishedAt - renewedAt).toBeGreaterThanOrEqual(1000);
});

test('workers with one config share a source', async () => {
  let running = 0;
  const handle = () => (running++, expect.poll(() => running).toBe(2));
  const options = { concurrency: 1, handlers: { '*': handle }, retry: [] };
  const first = await startPay(options);
  await startPay(options, {}, { uri: first.uri });
  await Promise.all([first.send('pay', { n: 1 }), first.send('pay', { n: 2 })]);
  await untilState(first, 'processed', 2);
});

test('events that an old process stores are forwarded in order, though it knows of no destination', async () => {
  const receiver = await startReceiver();
  const finish = gate();
  const handlers = { '*': () => finish.opened };
  const old = await startPay({ resource: 'record', handlers }, {}, { role: 'intake' });
  const destinations = { crm: destinationAt(receiver) };
  const fresh = await startPay(
    { resource: 'record', handlers, forward: ['crm'] },
    { destinations },
    { uri: old.uri },
  );
  const ids = Array.from({ length: 10 }, (_, n) => `e${n}`);
  // The second is forwarded ahead of the queue, which begins only once the backlog has been looked through.
  for (const id of ids.slice(0, 2)) await old.send('pay', { record: 'r' }, { id });
  await expect.poll(receiver.externalIds).toEqual(ids.slice(0, 2));
  await old.runtime.sources.refresh();

  for (const [n, id] of ids.slice(2).entries())
    await [old, fresh][n % 2].send('pay', { record: 'r' }, { id });
  await expect.poll(receiver.externalIds).toEqual(ids);
  finish.open();
});

test('a pause holds deliveries at a worker that lacks their source, which can still be resumed there', async () => {
  const receiver = await startReceiver();
  const destinations = { crm: destinationAt(receiver) };
  const fresh = await startForwarding(destinations);
  await fresh.admin('/api/destinations/crm/disable', { body: {} });
  await fresh.send('shop');
  await fresh.untilDeliveries({ state: 'pending' });
  await fresh.admin('/api/sources/shop/pause', { body: {} });
  await fresh.stop();

  const old = await startPay({ forward: ['crm'] }, { destinations }, { uri: fresh.uri });
  await old.admin('/api/destinations/crm/enable', { body: {} });
  await fresh.untilDeliveries({ dueBeforePause: { $exists: true } });
  expect(receiver.requests).toEqual([]);
  await expect.poll(() => messages(old)).toMatch(/"shop" is no longer configured, but is paused/);

  const cli = cliFor(old);
  expect(await cli('resume shpo')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('the config has pay'),
  });
  await cli.ok('resume shop');
  await fresh.untilDeliveries({ state: 'delivered' });
});

test('deliveries to endpoints raise an alert when `endpoints` has left the config', async () => {
  const platform = await startPlatform();
  await platform.act(
    { ...(await platform.register('ada', await startReceiver())), tenant: 'ada' },
    'disable',
  );
  await platform.publish('ada', 'e1');
  await platform.untilDeliveries({ state: 'pending' });
  await platform.stop();
  await platform.collection('deliveries').updateOne({}, { $set: { dueAt: new Date(0) } });

  const without = await startPay({}, {}, { uri: platform.uri });
  await expect.poll(() => messages(without)).toMatch(/`endpoints` is no longer configured/);
  await checkAlerts(without.runtime);
  const { items } = (await without.admin('/api/alerts')).body;
  expect(items).toMatchObject([{ kind: 'delivery_backlog_old', destination: '~endpoints' }]);
});
