import { expect, test } from 'vitest';
import { outbox } from '../../src/index.js';
import { skipAhead } from '../support/clock.js';
import { freshDatabase, SECRET, startGateway } from '../support/gateway.js';
import { destination, firing, firingKinds, settled, source } from '../support/housekeeping.js';
import { ago, HOUR, MINUTE } from '../support/time.js';
import { startReceiver } from '../support/receiver.js';

const startIntake = (config) => startGateway(config, { role: 'intake' });

/** Signed at the gateway's time, which a test may have moved on. */
async function sendCounted(gateway, name, payload, options) {
  await gateway.send(name, payload, { at: gateway.runtime.store.clock.ms(), ...options });
  await gateway.runtime.traffic.flush();
}

test('a run of verification failures fires, and a clean minute ends it', async () => {
  const gateway = await startIntake({
    sources: { shop: source(), calm: source() },
    alerts: { verificationFailures: 3 },
  });
  await sendCounted(gateway, 'shop', {}, { secret: 'wrong' });
  await sendCounted(gateway, 'shop', {}, { at: Date.now() - HOUR });
  for (let n = 0; n < 3; n++) await sendCounted(gateway, 'unknown');
  expect(await firing(gateway)).toEqual([]);
  await gateway.post('shop', { body: '{}' });
  await expect.poll(() => firing(gateway)).toMatchObject([{ kind: 'verification_failing', source: 'shop' }]);

  skipAhead(MINUTE);
  await sendCounted(gateway, 'shop');
  skipAhead(MINUTE);
  await expect.poll(() => firing(gateway)).toEqual([]);
  await sendCounted(gateway, 'shop', {}, { secret: 'wrong' });
  expect(await firing(gateway)).toEqual([]);
});

test('an intake process tells of a backlog that no worker takes, and a retry that waits is no backlog', async () => {
  const config = { sources: { shop: source() } };
  const intake = await startIntake(config);
  await intake.send('shop', {}, { type: 'later' });
  const dueSince = (ms) => intake.collection('events').updateMany({}, { $set: { dueAt: ago(ms) } });
  for (const [minutes, kinds] of [
    [9, []],
    [11, ['backlog_old']],
    [9, ['backlog_old']],
  ]) {
    await dueSince(minutes * MINUTE);
    expect(await firingKinds(intake)).toEqual(kinds);
  }
  await settled(await startGateway(config, { uri: intake.uri }));
  // The worker's own first check can change the incident under this one, which then leaves it to the next.
  await expect.poll(() => firing(intake)).toEqual([]);
});

test('a source is silent after its maxSilence, until something genuine arrives', async () => {
  const sources = { shop: source({ maxSilence: '1h' }), app: outbox({ maxSilence: '1h' }), any: source() };
  const gateway = await startIntake({ sources, alerts: { ignore: ['backlog_old'] } });
  expect(await firing(gateway)).toEqual([]);
  skipAhead(2 * HOUR);
  await sendCounted(gateway, 'shop', {}, { secret: 'wrong' });
  expect(await firingKinds(gateway)).toEqual(['source_silent', 'source_silent']);
  await gateway.gateway.publish('app', { type: 'ok', payload: {} });
  expect(await firing(gateway)).toMatchObject([{ source: 'shop' }]);
  await sendCounted(gateway, 'shop');
  await expect.poll(() => firing(gateway)).toEqual([]);
});

test('a secret that is about to expire fires only while the sender uses it, past its expiry too', async () => {
  const expiring = (value, days) => ({ value, expiresAt: ago(-days * 24 * HOUR) });
  const gateway = await startIntake({
    sources: {
      shop: source({ secrets: [expiring('old-secret', 1), SECRET] }),
      rotated: source({ secrets: [expiring('old-secret', 1), SECRET] }),
      distant: source({ secrets: [expiring(SECRET, 30)] }),
    },
    alerts: { ignore: ['backlog_old'] },
  });
  await sendCounted(gateway, 'rotated');
  await sendCounted(gateway, 'distant');
  await sendCounted(gateway, 'shop', {}, { secret: 'old-secret' });
  await expect.poll(() => firing(gateway)).toMatchObject([{ kind: 'secret_expiring', source: 'shop' }]);

  skipAhead(48 * HOUR);
  expect(await firing(gateway)).toMatchObject([{ message: expect.stringMatching(/config-\w+ expired at/) }]);
  await sendCounted(gateway, 'shop');
  await expect.poll(() => firing(gateway)).toEqual([]);
});

test('a destination that fails, is disabled or refuses a delivery fires until it is put right', async () => {
  const [down, gone, refusing] = await Promise.all([500, 410, 400].map(startReceiver));
  const gateway = await startGateway({
    sources: { shop: source({ forward: ['down', 'gone', 'refusing'] }) },
    destinations: {
      down: destination(down.url),
      gone: destination(gone.url),
      refusing: destination(refusing.url),
    },
    alerts: { backlogAge: 200, ignore: ['backlog_old', 'delivery_backlog_old'] },
  });
  await gateway.send('shop');
  // A check that spans a first attempt sees its delivery both waiting and failing.
  await settled(gateway);
  const told = async () =>
    (await firing(gateway)).map((alert) => `${alert.destination} ${alert.kind}`).sort();
  await expect
    .poll(told)
    .toEqual(['down destination_failing', 'gone destination_disabled', 'refusing deliveries_failed']);

  down.answer = gone.answer = refusing.answer = 200;
  for (const name of ['down', 'gone']) await gateway.admin(`/api/destinations/${name}/enable`, { body: {} });
  await gateway.admin('/api/deliveries/replay', { body: { destination: 'refusing' } });
  await expect.poll(told).toEqual([]);
});

test('a destination that an operator disabled fires only when its deliveries grow old', async () => {
  const config = {
    sources: { shop: source({ forward: ['crm'] }) },
    destinations: { crm: destination((await startReceiver()).url) },
  };
  const uri = freshDatabase();
  await (
    await startGateway(config, { uri, role: 'intake' })
  ).admin('/api/destinations/crm/disable', { body: {} });
  const gateway = await startGateway(config, { uri });
  await gateway.send('shop');
  await expect.poll(() => gateway.count({ state: 'processed' })).toBe(1);
  expect(await firing(gateway)).toEqual([]);
  await gateway.collection('deliveries').updateMany({}, { $set: { dueAt: ago(HOUR) } });
  // The worker holds the delivery for a moment, until it has read that the destination is disabled.
  await expect
    .poll(() => firing(gateway))
    .toMatchObject([{ kind: 'delivery_backlog_old', message: expect.stringContaining('It is disabled') }]);
});
