import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hmac, stripe } from '../../providers/index.js';
import { resolveSource } from '../../src/config/source.js';
import { idRange } from '../../src/db/scan.js';
import { indexOlderEvents } from '../../src/events/find/indexer.js';
import { indexTerms } from '../../src/events/find/terms.js';
import { eventScan } from '../../src/events/search.js';
import { outbox } from '../../src/index.js';
import { emptyDatabase, SECRET, startGateway } from '../support/gateway.js';
import { listAll, seedEvents } from '../support/operating.js';
import { startPay } from '../support/pay.js';
import { cliFor } from '../support/cli.js';

const index = ['customer', 'email', 'lines.sku'];
const idsOf = async (gateway, query) =>
  (await listAll(gateway, `/api/events?${query}`)).map(({ externalId }) => externalId);
const bodyOf = (payload) => Buffer.from(JSON.stringify(payload));
const post = (gateway, path, body) => gateway.admin(path, { method: 'POST', body });

test('a path leads through lists and wildcards, and a source adds to its provider', () => {
  const valuesOf = (source, payload) => indexTerms(resolveSource('a', source).index, payload).slice(1);
  const own = (index) => hmac({ secrets: [SECRET], index });
  const payload = { a: [{ b: [1, ' X '] }, { b: 'Ada@Example.com' }, null], c: { d: { e: 'y' } }, f: {} };
  expect(valuesOf(own(['a.b', 'c.*.e', 'f', 'toString', 'c.d.e.g']), payload)).toEqual([
    '1',
    'X',
    'ada@example.com',
    'y',
  ]);
  expect(valuesOf(own(['a.1.b']), payload)).toEqual(['ada@example.com']);

  const invoice = {
    data: { object: { customer: 'cus_1', customer_email: 'a@b.c', metadata: { order: 7 } } },
  };
  const billing = (index) => stripe({ secrets: ['whsec_abc'], index });
  expect(valuesOf(billing(), invoice)).toEqual(['cus_1', 'a@b.c']);
  expect(valuesOf(billing(['data.object.metadata.order']), invoice)).toEqual(['cus_1', 'a@b.c', '7']);
  expect(valuesOf(billing(false), invoice)).toEqual([]);
  expect(() => valuesOf(own(['lines[].sku']))).toThrow(/index.*a list needs no \[\]/);
  expect(() => valuesOf(own('email'))).toThrow(/index.*a list of paths/);
});

test('mentions and contains narrow lists, counts, bulk actions and exports', async () => {
  const pay = hmac({ secrets: [SECRET], index, handlers: { '*': () => {} } });
  const gateway = await startGateway({ sources: { pay, app: outbox({ index: ['customer'] }) } });
  const many = Array.from({ length: 500 }, (_, n) => ({ sku: `sku_${n}` }));
  await gateway.send('pay', { customer: 'cus_1', email: 'Ada@Example.com' }, { id: 'a' });
  await gateway.send('pay', '{"customer":"cus_12","note":"cus_1 \\u00c9t\\u00e9 (50%)"}', { id: 'b' });
  await gateway.send('pay', { customer: 'CUS_1', lines: many }, { id: 'c' });
  await gateway.gateway.publish('app', { type: 'made', externalId: 'd', payload: { customer: 'cus_1' } });
  await expect.poll(() => gateway.count({ state: 'processed' })).toBe(3);

  const cases = {
    'mentions=cus_1': ['d', 'a'],
    'mentions=cus_1&source=pay': ['a'],
    'mentions=cus_1&externalId=b': [],
    'mentions=%20ADA@example.COM': ['a'],
    'mentions=sku_499': ['c'],
    'mentions=sku_500': [],
    'contains=cus_1&source=pay': ['c', 'b', 'a'],
    [`contains=${encodeURIComponent('éTÉ (50%)')}`]: ['b'],
    'contains=ada@&mentions=cus_1': ['a'],
  };
  for (const [query, ids] of Object.entries(cases)) {
    expect(await idsOf(gateway, `${query}&limit=1`), query).toEqual(ids);
    expect((await gateway.admin(`/api/events/count?${query}`)).body).toEqual({
      count: ids.length,
      complete: true,
    });
  }

  const cli = cliFor(gateway);
  await cli.ok('events export --mentions cus_1 -o out/ada.ndjson');
  const lines = readFileSync(join(cli.cwd, 'out/ada.ndjson'), 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { externalId: 'a', state: 'processed', payload: { email: 'Ada@Example.com' } },
    { externalId: 'd', payload: { customer: 'cus_1' } },
  ]);
  expect(JSON.parse(await cli.ok('events export --contains 50%')).externalId).toBe('b');
  expect((await gateway.admin('/api/events/export?mention=cus_1')).status).toBe(400);

  for (const filter of [{ mentions: 'cus_1' }, { contains: 'ÉTÉ' }]) {
    const { body } = await post(gateway, '/api/events/replay', {
      source: 'pay',
      state: 'processed',
      ...filter,
    });
    expect(body).toMatchObject({ matched: 1, replayed: 1 });
  }
  const runs = async () => (await gateway.events({ source: 'pay' })).map(({ attempts }) => attempts.length);
  await expect.poll(runs).toEqual([2, 2, 1]);
});

test('events stored before a path existed are found at once, and indexed in the background', async () => {
  const uri = emptyDatabase();
  const before = await startPay({ index: ['email'] }, {}, { uri, role: 'intake' });
  await seedEvents(before, 450, (n) => ({ body: bodyOf({ customer: `cus_${n % 200}` }) }));
  await seedEvents(before, 1, () => ({ source: 'removed', externalId: 'removed' }));
  await seedEvents(before, 1, () => ({ externalId: 'broken', body: Buffer.from('{') }));
  await before.send('pay', { customer: 'cus_7', email: 'a@b.c' }, { id: 'sent' });

  const after = await startPay({ index: ['customer'] }, {}, { uri, role: 'intake' });
  const hintOf = async () => (await eventScan(after.runtime, { mentions: 'cus_7' })).hint;
  const expectAll = async () => {
    expect(await idsOf(after, 'mentions=cus_7')).toEqual(['sent', 'e407', 'e207', 'e7']);
    expect(await idsOf(after, 'mentions=a@b.c')).toEqual([]);
  };
  expect(await hintOf()).toBe('_id_');
  await expectAll();

  await startPay({ index: ['customer'] }, {}, { uri });
  await expect.poll(async () => (await expectAll(), hintOf())).toBe('mentions');
  await expectAll();
});

test('mentions and the type filter read only their matches', async () => {
  const gateway = await startPay({ index }, {}, { role: 'intake' });
  await seedEvents(gateway, 600, (n) => ({
    type: n % 200 === 0 ? `rare.${n}` : 'usual',
    body: bodyOf({ customer: `cus_${n % 200}` }),
  }));
  expect(await indexOlderEvents(gateway.runtime)).toBe(600);

  const cases = [
    [{ mentions: 'cus_7' }, 'mentions', 3],
    [{ type: 'rare.200' }, 'type', 1],
    [{ type: 'rare.*' }, 'type', 3],
  ];
  for (const [filter, name, matches] of cases) {
    const { collection, hint, indexed, rest } = await eventScan(gateway.runtime, filter);
    const query = collection.find({ ...rest, ...indexed, _id: idRange({}) }, { hint, sort: { _id: -1 } });
    const { queryPlanner, executionStats } = await query.explain('executionStats');
    expect(executionStats).toMatchObject({ nReturned: matches, totalDocsExamined: matches });
    expect(executionStats.totalKeysExamined).toBeLessThan(10);
    expect(JSON.stringify(queryPlanner.winningPlan)).toContain(`"indexName":"${name}"`);
    expect(JSON.stringify(queryPlanner.winningPlan)).not.toContain('"stage":"SORT"');
  }
  expect(await idsOf(gateway, 'type=rare.*')).toEqual(['e400', 'e200', 'e0']);
  expect(await idsOf(gateway, 'type=none.*')).toEqual([]);
});

test('find puts exact matches first, and takes any id', async () => {
  const gateway = await startPay({
    index,
    resource: ({ payload }) => payload.order,
    account: ({ payload }) => payload.shop,
  });
  const sent = {
    12345: {},
    resource: { order: 12345 },
    account: { shop: '12345' },
    mention: { customer: 12345 },
    value: { note: 'Order #12345.' },
    part: { phone: '5551234599' },
    other: {},
  };
  for (const [id, payload] of Object.entries(sent)) await gateway.send('pay', payload, { id });
  await gateway.send('pay', {}, { secret: 'wrong' });
  const [[event], [reject]] = [await gateway.events(), await gateway.rejects()];

  const cli = cliFor(gateway);
  const { events } = await cli.json('find 12345');
  expect(events.map(({ externalId }) => externalId)).toEqual([
    '12345',
    'resource',
    'account',
    'mention',
    'value',
    'part',
  ]);
  expect(events.map(({ matchedBy }) => matchedBy).join()).toBe(
    'externalId,resource,account,mentions,value,text',
  );
  expect((await cli.json('find order #12345')).events).toMatchObject([{ externalId: 'value' }]);
  expect((await cli.json(`find ${event._id}`)).events).toMatchObject([{ matchedBy: 'id' }]);
  const { idempotencyKey } = (await gateway.admin(`/api/events/${event._id}`)).body;
  expect((await cli.json(`find ${idempotencyKey}`)).events).toMatchObject([{ id: String(event._id) }]);
  expect((await cli(`find ${reject._id}`)).stdout).toContain('bad_signature');

  const { body } = await gateway.admin('/api/events?contains=12345&limit=1');
  expect(body).toMatchObject({ read: 2, searchedTo: expect.any(String), nextCursor: expect.any(String) });
});

test("an erasure reaches a customer's events and rejects, indexed yet or not, and no one else's", async () => {
  const gateway = await startPay({ index }, {}, { role: 'intake' });
  const erase = async (body) => (await post(gateway, '/api/events/erase', { source: 'pay', ...body })).body;
  await seedEvents(gateway, 2, (n) => ({ body: bodyOf({ customer: ['cus_1', 'cus_12'][n] }) }));
  await gateway.send('pay', { customer: 'cus_1', email: 'ada@example.com' }, { id: 'invoice' });
  await gateway.send('pay', { customer: 'cus_2', note: 'Referred by cus_1' }, { id: 'other' });
  const refused = [
    { customer: 'cus_1' },
    '{"customer":"cus_1"',
    { customer: 'cus_12' },
    '{"customer":"cus_12"',
    { note: 'referred BY' },
  ];
  for (const [at, payload] of refused.entries())
    await gateway.send('pay', payload, { id: `r${at}`, secret: 'wrong' });

  expect(await cliFor(gateway).json('erase --source pay --mentions cus_1 --yes')).toMatchObject({
    erased: 2,
    rejects: 2,
  });
  const whole = async () =>
    (await gateway.events({ body: { $exists: true } })).map(({ externalId }) => externalId);
  expect(await whole()).toEqual(['e1', 'other']);
  expect(JSON.stringify([await gateway.events(), gateway.logs])).not.toMatch(/ada@|cus_1"/);

  for (const contains of [' ', 'referred by\n', 'referred '])
    expect((await erase({ contains })).message).toMatch(/^contains: begins or ends with white space/);
  expect(await erase({ contains: 'referred by' })).toMatchObject({ erased: 1, rejects: 1 });
  expect(await whole()).toEqual(['e1']);
  expect(await gateway.rejects()).toHaveLength(2);

  const pathless = await startPay({}, {}, { role: 'intake', uri: gateway.uri });
  const { body } = await post(pathless, '/api/events/erase', { source: 'pay', mentions: 'cus_12' });
  expect(body.message).toContain('indexes no path');
});
