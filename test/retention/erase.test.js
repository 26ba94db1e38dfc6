import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { deliveryQueue, newDelivery } from '../../src/deliveries/deliveries.js';
import { Lease } from '../../src/queue/worker/lease.js';
import { claimStreak, findStreak } from '../../src/queue/worker/streak-claims.js';
import { release as releaseEntries } from '../../src/queue/worker/transitions.js';
import { erase as runErasure } from '../../src/retention/erasure/erase.js';
import { READ_TOKEN, signedHeaders, startGateway } from '../support/gateway.js';
import { cliFor } from '../support/cli.js';
import {
  batchSource,
  collectionsWith,
  destination,
  expire,
  LARGE,
  settled,
  source,
  statesById,
} from '../support/housekeeping.js';
import { startReceiver } from '../support/receiver.js';

const erase = (gateway, body, options) => gateway.admin('/api/events/erase', { body, ...options });

test('`hookkeep erase` leaves nothing of an account but the keys, and touches no other account', async () => {
  const receiver = await startReceiver((request, response) => void response.end(request.body));
  const gateway = await startGateway({
    sources: { shop: source({ forward: ['crm'] }), other: source() },
    destinations: { crm: destination(receiver.url) },
  });
  const ada = { account: 'ada', note: 'PRIVATE' };
  const headers = { 'x-note': 'PRIVATE' };
  for (const type of ['ok', 'bad', 'later'])
    await gateway.send('shop?note=PRIVATE', ada, { id: type, type, headers });
  await gateway.send('shop', { ...ada, LARGE }, { id: 'large', type: 'ok' });
  await gateway.send('shop', { note: 'PRIVATE, in a conflict that names nobody' }, { id: 'ok', type: 'ok' });
  await gateway.send('shop', { ...ada, LARGE }, { at: Date.now() - 3_600_000 });
  const zipped = { ...signedHeaders('other bytes'), 'content-encoding': 'gzip' };
  await gateway.post('shop', { body: gzipSync(JSON.stringify(ada)), headers: zipped });
  await gateway.send('shop', { account: 'bob', note: 'KEPT' }, { id: 'bob', type: 'ok' });
  await gateway.send('shop', { account: 'bob', note: 'KEPT' }, { secret: 'wrong' });
  await gateway.post('shop', { body: '{ unreadable' });
  await gateway.send('other', { account: 'ada' }, { id: 'elsewhere', type: 'bad' });
  await settled(gateway);
  const everywhere = ['bodies', 'deliveries', 'events', 'reject_bodies', 'rejects'];
  const cli = (...flags) => cliFor(gateway)(['erase', '--source', 'shop', '--account', 'ada', ...flags]);

  const unconfirmed = await cli();
  expect(unconfirmed.code).toBe(1);
  expect(unconfirmed.stderr).toContain('To erase for good: 4 events, 4 deliveries and 3 rejects.');
  expect(unconfirmed.stderr).toContain('2 pending or failed events will never be handled.');
  expect(await collectionsWith(gateway, 'PRIVATE')).toEqual(everywhere);

  expect(await cli('--yes')).toMatchObject({
    code: 0,
    stdout: 'Erased 4 events, 4 deliveries and 3 rejects.\n',
  });
  expect((await gateway.send('shop', ada, { id: 'ok', type: 'ok' })).status).toBe(200);
  expect(await collectionsWith(gateway, 'PRIVATE')).toEqual([]);
  expect(await collectionsWith(gateway, 'KEPT')).toEqual(['deliveries', 'events', 'rejects']);
  expect(await gateway.rejects()).toHaveLength(2);
  expect(await statesById(gateway)).toEqual({
    ok: 'processed',
    bad: 'ignored',
    later: 'ignored',
    large: 'processed',
    bob: 'processed',
    elsewhere: 'failed',
  });

  const [{ _id }] = await gateway.events({ externalId: 'bad' });
  expect((await gateway.admin(`/api/events/${_id}`)).body.erasedAt).toBeDefined();
  expect((await gateway.admin(`/api/events/${_id}/body`)).status).toBe(410);
  expect((await gateway.admin(`/api/events/${_id}/replay`, { body: {} })).status).toBeGreaterThanOrEqual(400);
  expect((await erase(gateway, { source: 'shop', account: 'ada' })).body).toMatchObject({
    matched: 0,
    erased: 0,
  });
  await expire(gateway, 'events');
  expect((await statesById(gateway)).later).toBe('expired');
});

test('a resource is erased in every account, unless one is named', async () => {
  const gateway = await startGateway({ sources: { shop: source() } }, { role: 'intake' });
  for (const [account, resource] of [
    ['a', 'r1'],
    ['b', 'r1'],
    ['c', 'r1'],
    ['a', 'r2'],
  ])
    await gateway.send('shop', { account, resource });
  expect((await erase(gateway, { source: 'shop', account: 'a', resource: 'r1' })).body.erased).toBe(1);
  expect((await erase(gateway, { source: 'shop', resource: 'r1' })).body.erased).toBe(2);
  expect(await gateway.events({ body: { $exists: true } })).toMatchObject([{ resource: 'r2' }]);
});

test("erasing one account's items removes the request that they came in, and the others keep their own", async () => {
  const gateway = await startGateway({ sources: { mail: batchSource() } });
  const private_ = Array.from({ length: 600 }, (_, n) => ({
    id: `a${n}`,
    type: 'ok',
    account: 'ada',
    note: 'PRIVATE',
  }));
  const others = [
    { id: 'small', type: 'ok', account: 'bob' },
    { id: 'large', type: 'ok', account: 'bob', LARGE },
  ];
  await gateway.send('mail', { items: [...private_, ...others] });
  await settled(gateway);

  expect((await erase(gateway, { source: 'mail', account: 'ada' })).body).toMatchObject({
    matched: 600,
    erased: 600,
  });
  expect(await collectionsWith(gateway, 'PRIVATE')).toEqual([]);
  for (const item of others) {
    const [{ _id }] = await gateway.events({ externalId: item.id });
    expect(JSON.parse((await gateway.admin(`/api/events/${_id}/body`)).bytes)).toEqual(item);
  }
});

test('an event that a handler holds is reported, and erased with its error once the handler lets go', async () => {
  let release;
  const hold = () => new Promise((_, reject) => (release = () => reject(new Error('about PRIVATE'))));
  const gateway = await startGateway({
    sources: { shop: source({ handlers: { '*': hold }, timeout: '5m' }) },
  });
  await gateway.send('shop', { resource: 'r1', note: 'PRIVATE' });
  await expect.poll(() => release).toBeDefined();

  const cli = await cliFor(gateway)([
    'erase',
    '--url',
    gateway.adminUrl,
    '--source',
    'shop',
    '--resource',
    'r1',
    '--yes',
    '--json',
  ]);
  expect(cli.code).toBe(1);
  expect(JSON.parse(cli.stdout)).toMatchObject({ erased: 0, running: 1 });

  const erasing = erase(gateway, { source: 'shop', resource: 'r1' });
  release();
  expect((await erasing).body).toMatchObject({ erased: 1, running: 0 });
  expect(await collectionsWith(gateway, 'PRIVATE')).toEqual([]);
});

test("a delivery that holds its resource's turn for earlier ones is erased once it is handed back", async () => {
  const gateway = await startGateway({ sources: { shop: source() } }, { role: 'intake' });
  const { store } = gateway.runtime;
  const deliveries = gateway.collection('deliveries');
  for (const n of [1, 2, 3]) await gateway.send('shop', { resource: 'r1', n });
  const made = (await gateway.events()).map((event) => newDelivery(event, 'crm', event.receivedAt));
  await deliveries.insertMany(made, { ignoreUndefined: true });
  const lease = new Lease(60_000, () => {});
  const found = await findStreak(store, deliveryQueue, 'crm', made[0], 3);
  const streak = await claimStreak(store, deliveryQueue, 'crm', found, lease);
  lease.end();

  const erasing = erase(gateway, { source: 'shop', ids: [streak[2].eventId] });
  // Each try leaves a note, so the first is over.
  await expect.poll(() => gateway.collection('erasing').countDocuments()).toBeGreaterThan(1);
  expect(await deliveries.countDocuments({ state: 'running' })).toBe(3);
  await releaseEntries(store, deliveryQueue, 'crm', streak, lease);
  expect((await erasing).body).toMatchObject({ erased: 1, deliveries: 1, running: 0 });
  expect(await deliveries.distinct('_id')).toEqual([streak[0]._id, streak[1]._id]);
});

test('erasure needs the admin token, a subject and a known source, which may have left the config', async () => {
  const before = await startGateway({ sources: { old: source() } }, { role: 'intake' });
  await before.send('old', { account: 'ada' });
  const gateway = await startGateway({ sources: { shop: source() } }, { uri: before.uri, role: 'intake' });
  for (const [body, named] of [
    [{ source: 'old' }, 'account, resource, mentions, contains or ids'],
    [{ source: 'old', account: '' }, 'account'],
    [{ source: 'old', account: { $ne: null } }, 'account'],
    [{ source: 'misspelt', account: 'ada' }, 'misspelt'],
    [{ account: 'ada' }, 'source'],
  ]) {
    expect(await erase(gateway, body)).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining(named) },
    });
  }
  expect((await erase(gateway, { source: 'old', account: 'ada' }, { token: READ_TOKEN })).status).toBe(403);
  expect((await erase(gateway, { source: 'old', account: 'ada' })).body.erased).toBe(1);
});

test('retention finishes an erasure by content that was cut short after the payload had gone', async () => {
  const receiver = await startReceiver((request, response) => void response.end('PRIVATE'));
  const gateway = await startGateway({
    sources: { shop: source({ forward: ['crm'] }) },
    destinations: { crm: destination(receiver.url) },
  });
  await gateway.send('shop', { note: 'PRIVATE', filler: LARGE }, { type: 'ok' });
  await gateway.send('shop', { note: 'other' }, { type: 'other' });
  await settled(gateway);
  await expect.poll(() => gateway.collection('deliveries').countDocuments({ state: 'delivered' })).toBe(2);

  const { store } = gateway.runtime;
  const down = { deleteMany: () => Promise.reject(new Error('down')) };
  const collection = (name) => (name === 'deliveries' ? down : store.collection(name));
  const interrupted = { ...gateway.runtime, store: { ...store, collection } };
  const subject = { source: 'shop', contains: 'PRIVATE' };
  await expect(runErasure(interrupted, subject, { progress() {}, async noteErased() {} })).rejects.toThrow(
    'down',
  );
  expect((await erase(gateway, { ...subject, dryRun: true })).body.matched).toBe(0);
  expect(await gateway.collection('bodies').countDocuments()).toBe(1);

  await expire(gateway);
  expect(await gateway.collection('bodies').countDocuments()).toBe(0);
  expect(await gateway.collection('deliveries').find().toArray()).toMatchObject([{ type: 'other' }]);
});
