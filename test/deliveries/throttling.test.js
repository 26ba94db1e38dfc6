import { expect, test } from 'vitest';
import { destinationAt, startForwarding, startReceiver } from '../support/receiver.js';

const askToWait =
  (seconds, status = 429) =>
  (_request, response) =>
    response.writeHead(status, { 'retry-after': seconds }).end();

test.each([429, 503])(
  '%d with Retry-After holds 40 deliveries in every process, until enabled',
  async (status) => {
    const [receiver, witness] = [await startReceiver(askToWait(60, status)), await startReceiver()];
    const destinations = { crm: destinationAt(receiver), witness: destinationAt(witness) };
    const first = await startForwarding(destinations);
    await first.send('shop');
    await first.untilDeliveries({ 'attempts.status': status });
    await first.stop();

    const shop = await startForwarding(destinations, {}, { uri: first.uri });
    await Promise.all(Array.from({ length: 39 }, () => shop.send('shop')));
    await shop.untilDeliveries({ destination: 'witness', state: 'delivered' }, 40);
    expect(receiver.requests.length).toBe(1);
    await shop.untilDeliveries({ destination: 'crm', state: 'pending', failures: null }, 40);
    const [crm] = (await shop.admin('/api/destinations')).body.items;
    expect(crm).toMatchObject({ name: 'crm', state: 'throttled' });
    expect(new Date(crm.throttledUntil) - receiver.requests[0].at).toBeGreaterThanOrEqual(60_000);
    expect((await shop.admin('/metrics')).body).toContain(
      'hookkeep_destination_throttled{destination="crm"} 1',
    );

    receiver.answer = () => 200;
    expect((await shop.admin('/api/destinations/crm/enable', { method: 'POST' })).body.state).toBe('ok');
    await shop.untilDeliveries({ destination: 'crm', state: 'delivered' }, 40);
  },
);

test('sending resumes by itself when the wait is over, in the same order', async () => {
  const receiver = await startReceiver((request, response, count) =>
    count === 1 ? askToWait(1)(request, response) : 200,
  );
  const shop = await startForwarding({ crm: destinationAt(receiver) }, { resource: () => 'one' });
  for (const id of ['a', 'b', 'c']) await shop.send('shop', {}, { id });

  await shop.untilDeliveries({ externalId: 'c', state: 'delivered' });
  expect(receiver.externalIds()).toEqual(['a', 'a', 'b', 'c']);
  expect(receiver.requests[1].at - receiver.requests[0].at).toBeGreaterThanOrEqual(1000);
});

test('a wait that is over before the database has recorded it keeps the order too', async () => {
  const receiver = await startReceiver((request, response, count) =>
    count === 1 ? askToWait(1)(request, response) : 200,
  );
  const shop = await startForwarding({ crm: destinationAt(receiver) }, { resource: () => 'one' });
  const destinations = shop.runtime.store.collection('destinations');
  const updateOne = destinations.updateOne.bind(destinations);
  destinations.updateOne = async (filter, update, options) => {
    destinations.updateOne = updateOne;
    await shop.untilDeliveries({}, 2);
    await expect.poll(() => shop.runtime.store.clock.ms()).toBeGreaterThan(+update.$max.throttledUntil);
    return updateOne(filter, update, options);
  };
  for (const id of ['a', 'b']) await shop.send('shop', {}, { id });

  await shop.untilDeliveries({ state: 'delivered' }, 2);
  expect(receiver.externalIds()).toEqual(['a', 'a', 'b']);
});

test('waits spend no attempt until they add up to the schedule', async () => {
  const receiver = await startReceiver(askToWait(1));
  const shop = await startForwarding({ crm: destinationAt(receiver, { retry: [2100] }) });
  await shop.send('shop');

  const [{ attempts }] = await shop.untilDeliveries({ state: 'failed' });
  expect(attempts.map(({ number, outcome }) => `${number} ${outcome}`)).toEqual([
    '1 retry_later',
    '1 retry_later',
    '1 error',
    '2 error',
  ]);
});

test('waits count towards disableAfter', async () => {
  const receiver = await startReceiver(askToWait(1));
  const shop = await startForwarding({ crm: destinationAt(receiver, { disableAfter: 100 }) });
  await shop.send('shop');

  const crm = () => shop.collection('destinations').findOne({ _id: 'crm' });
  await expect.poll(crm).toMatchObject({ disabled: { reason: 'failing' } });
  await shop.untilDeliveries({ state: 'pending', failures: null });
});
