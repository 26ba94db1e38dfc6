import { expect, test } from 'vitest';
import { requireSdk } from '../../sdks/index.js';
import { ago, DAY } from '../../support/time.js';
import { PADDLE_THROTTLED, paddleWebhook, startPaddle } from './fakes/paddle.js';
import { KEY, SECRET } from './fakes/record.js';
import { at, history, idsOf, pathAskedFor, setUp } from './support.js';

const { Paddle } = requireSdk('@paddle/paddle-node-sdk');

const sdkFor = ({ url }, key = KEY) => new Paddle(key, { environment: url, logLevel: 'none' });

test("refetch asks for each entity where Paddle's own package asks for it", async () => {
  const { fake, deliver } = await setUp('paddle');
  const sdk = sdkFor(fake);
  const cases = {
    'address.updated': () => sdk.addresses.get('ctm_1', 'id_1'),
    'business.updated': () => sdk.businesses.get('ctm_1', 'id_1'),
    'client_token.revoked': () => sdk.clientTokens.get('id_1'),
    'customer.updated': () => sdk.customers.get('id_1'),
    'discount.updated': () => sdk.discounts.get('id_1'),
    'discount_group.updated': () => sdk.discountGroups.get('id_1'),
    'payment_method.saved': () => sdk.paymentMethods.get('ctm_1', 'id_1'),
    'price.updated': () => sdk.prices.get('id_1'),
    'product.updated': () => sdk.products.get('id_1'),
    'report.updated': () => sdk.reports.get('id_1'),
    'subscription.past_due': () => sdk.subscriptions.get('id_1'),
    'transaction.completed': () => sdk.transactions.get('id_1'),
  };
  for (const [type, call] of Object.entries(cases)) fake.put(await pathAskedFor(fake, call), { type });
  const types = Object.keys(cases);
  const results = await deliver(
    ...types.map((type) => fake.emit(type, { id: 'id_1', customer_id: 'ctm_1' })),
  );
  expect(results).toEqual(types.map((type) => ({ status: 'found', data: { type } })));
});

test('an adjustment is found through its list; what has no route or id is not fetchable', async () => {
  const { fake, deliver } = await setUp('paddle');
  fake.put(
    '/adjustments',
    [1, 2, 3, 4].map((number) => ({ id: `adj_${number}` })),
  );
  const results = await deliver(
    fake.emit('adjustment.updated', { id: 'adj_4' }),
    fake.emit('adjustment.updated', {}),
    fake.emit('payout.paid', { id: 'pay_1' }),
    fake.emit('address.updated', { id: 'add_1' }),
    fake.emit('customer.updated', { id: '..' }),
    fake.emit('customer.updated', null),
  );
  expect(results[0].data).toEqual({ id: 'adj_4' });
  expect(results.map(({ status }) => status)).toEqual(['found', ...Array(5).fill('not_fetchable')]);
  expect(fake.calls).toHaveLength(1);
});

test('an old event among newer ids does not end the window', async () => {
  const { fake, run } = await setUp('paddle');
  const old = ago(DAY);
  for (const time of [at, at, at, old, old, at]) fake.update(1, {}, { at: time });
  expect(await run()).toMatchObject({ state: 'complete', recovered: 4 });
});

test('only the cursor is taken from the link to the next page', async () => {
  const { fake, run } = await setUp('paddle');
  const [, { id, payload }] = [fake.update(1, {}, { at }), fake.update(2, {}, { at })];
  const pagination = { has_more: true, next: `${fake.url}/elsewhere?after=${id}` };
  fake.interfere(({ path }) => path === '/events', { body: { data: [payload], meta: { pagination } } });
  expect(await run()).toMatchObject({ state: 'complete', recovered: 2 });
  expect(fake.callsTo('/elsewhere')).toEqual([]);
});

test('a rate limit on one key holds back another, since Paddle counts by address', async () => {
  const { fake, gateway, deliver } = await setUp('paddle', {
    fake: { keys: ['ctm_1', 'ctm_2'] },
    options: ({ url }) => ({
      account: ({ payload }) => payload.data.id,
      api: ({ account }) => ({ key: account, baseUrl: url }),
    }),
  });
  fake.interfere(() => true, { ...PADDLE_THROTTLED, headers: { 'retry-after': '2' } });
  const first = fake.update(1, {});
  await gateway.post('main', paddleWebhook(first));
  await expect.poll(() => gateway.count({ 'attempts.outcome': 'retry_later' })).toBe(1);
  expect(await deliver(fake.update(2, {}))).toMatchObject([{ status: 'found' }]);
  expect(fake.callsTo('/customers/ctm_2')[0].at - fake.calls[0].at).toBeGreaterThanOrEqual(2000);
});

test("the fake pages, signs and fails as Paddle's own package expects", async () => {
  const fake = await startPaddle({ pageSize: 3 });
  const sdk = sdkFor(fake);
  const events = history(fake);
  async function listed(options) {
    const ids = [];
    for await (const { eventId } of sdk.events.list(options)) ids.push(eventId);
    return ids;
  }
  expect(await listed()).toEqual(idsOf(events).reverse());
  expect(await listed({ orderBy: 'id[ASC]', after: events[1].id })).toEqual(idsOf(events.slice(2)));
  expect(await sdk.customers.get('ctm_1')).toMatchObject({ name: 'current' });
  fake.put(
    '/adjustments',
    ['adj_1', 'adj_2'].map((id) => ({ id, items: [], totals: {} })),
  );
  expect(idsOf(await sdk.adjustments.list({ id: ['adj_2'] }).next())).toEqual(['adj_2']);

  const { body, headers } = paddleWebhook(events[0]);
  expect(await sdk.webhooks.unmarshal(body, SECRET, headers['paddle-signature'])).toMatchObject({
    eventId: events[0].id,
  });
  await expect(sdk.customers.get('ctm_2')).rejects.toMatchObject({ code: 'not_found' });
  await expect(sdkFor(fake, 'other').events.list().next()).rejects.toMatchObject({ code: 'invalid_token' });
  fake.interfere(() => true, PADDLE_THROTTLED);
  await expect(sdk.events.list().next()).rejects.toMatchObject({ code: 'too_many_requests', retryAfter: 1 });
});
