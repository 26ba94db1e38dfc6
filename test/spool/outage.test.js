import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { mailgun, token, xero } from '../../providers/index.js';
import { defineProvider, tokenScheme } from '../../src/plugin/index.js';
import { cliFor } from '../support/cli.js';
import { SECRET } from '../support/gateway.js';
import { makeProject } from '../support/process.js';
import { buildSite, idsOf, numbered, sendAll } from './support.js';

const headers = { authorization: SECRET, 'content-type': 'application/json' };
const postJson = async (gateway, source, payload) =>
  (await gateway.post(source, { headers, body: JSON.stringify(payload) })).status;
const onDisk = ({ dir }) =>
  readdirSync(dir)
    .map((name) => readFileSync(join(dir, name), 'latin1'))
    .join();

test('by default the answer is 503, and the request is saved all the same', async () => {
  const site = await buildSite();
  const gateway = await site.start({ spool: { durable: false } });
  site.link.cut();
  const sentAt = new Date();
  const answer = await gateway.send('pay', { record: 'r' }, { id: 'once' });
  expect([answer.status, answer.headers.get('retry-after')]).toEqual([503, '5']);
  expect(await sendAll(gateway, ['retried', 'retried'])).toEqual([503]);
  expect(await sendAll(gateway, ['forged'], undefined, { secret: 'another' })).toEqual([503]);
  expect(await gateway.ready()).toBe(503);
  const restoredAt = new Date();

  site.link.restore();
  await site.untilDrained();
  expect(await sendAll(gateway, ['retried'])).toEqual([200]);
  await expect.poll(() => idsOf(site.handled)).toEqual(['once', 'retried']);
  const [first] = await gateway.events();
  expect(first).toMatchObject({ origin: 'webhook', secretId: expect.stringMatching(/^config-.{10}$/) });
  expect(first.receivedAt >= sentAt - 100 && first.receivedAt < restoredAt).toBe(true);
  expect(await gateway.rejects()).toMatchObject([{ reason: 'bad_signature' }]);
  expect(await gateway.collection('reject_drops').countDocuments()).toBe(0);
});

test('a durable spool answers 200, shows what waits, and drains in order', async () => {
  const site = await buildSite();
  const alerts = [];
  const gateway = await site.start({ alerts: { onAlert: (alert) => alerts.push(alert) } });
  site.link.cut();
  const ids = numbered(40);
  const large = 'x'.repeat(300_000);
  expect(await sendAll(gateway, ids, (id) => ({ record: 'r', pad: id === 'e7' ? large : '' }))).toEqual([
    200,
  ]);
  expect(await sendAll(gateway, ['e3'], () => ({ other: 'bytes' }))).toEqual([200]);
  expect(await sendAll(gateway, ['wrong'], () => ({ large }), { secret: 'rotated' })).toEqual([503]);
  expect(await gateway.ready()).toBe(200);

  expect((await gateway.admin('/api/spool')).body).toMatchObject({
    databaseUp: false,
    items: [{ dir: site.dir, requests: 41, refusals: 1, full: false, troubles: [] }],
  });
  expect((await gateway.admin('/metrics')).body).toMatch(/^hookkeep_spool_requests 41$/m);
  const status = await cliFor(gateway)('status');
  expect([status.code, status.stdout]).toEqual([1, expect.stringContaining('41 requests and 1 refusal')]);
  vi.spyOn(gateway.runtime.store.clock, 'since').mockReturnValue(11_000);
  await expect.poll(() => alerts).toMatchObject([{ kind: 'spool_waiting', status: 'firing' }]);
  vi.restoreAllMocks();

  site.link.restore();
  await site.untilDrained();
  await expect.poll(() => idsOf(site.handled)).toEqual(ids);
  expect(site.handled[7].payload.pad).toBe(large);
  expect((await gateway.rejects()).map(({ reason }) => reason)).toEqual(['conflict', 'bad_signature']);
  await gateway.admin('/api/sources/pay/secrets', { body: { value: 'rotated' } });
  await cliFor(gateway).ok('rejects recover pay');
  await expect.poll(() => site.handled.at(-1).payload).toEqual({ large });
  const ofSpool = () => alerts.filter(({ kind }) => kind === 'spool_waiting');
  await expect.poll(ofSpool).toMatchObject([{}, { id: alerts[0].id, status: 'resolved' }]);
});

test('a write that is only slow is answered from the spool, and stored once', async () => {
  const site = await buildSite();
  const gateway = await site.start({ spool: { after: 20 }, sources: { bell: token({ secrets: [SECRET] }) } });
  const events = gateway.runtime.store.collection('events');
  const insertMany = events.insertMany.bind(events);
  let land;
  const answered = new Promise((resolve) => (land = resolve));
  // The write lands, and its confirmation is lost.
  vi.spyOn(events, 'insertMany').mockImplementationOnce(async (...given) => {
    await answered.then(() => insertMany(...given));
    throw new Error('no answer');
  });
  expect(await postJson(gateway, 'bell', {})).toBe(200);
  land();
  await site.untilDrained();
  expect(await gateway.count()).toBe(1);
});

test('draining twice stores nothing twice, drops no repeat, and binds nonces in order', async () => {
  const site = await buildSite();
  const sources = { bell: token({ secrets: [SECRET] }), mail: mailgun({ secrets: [SECRET] }) };
  const gateway = await site.start({ sources, spool: { durable: false } });
  site.link.cut();
  const [timestamp, nonce] = [String(Math.floor(Date.now() / 1000)), 'n'.repeat(50)];
  const signature = {
    timestamp,
    token: nonce,
    signature: createHmac('sha256', SECRET)
      .update(timestamp + nonce)
      .digest('hex'),
  };
  for (const id of ['genuine', 'replayed'])
    await postJson(gateway, 'mail', { signature, 'event-data': { id, event: 'opened', timestamp: 1 } });
  await Promise.all([1, 2, 3, 4].map(() => postJson(gateway, 'bell', {})));
  const copies = site.files().map((path) => [path, readFileSync(path)]);
  await gateway.end();

  site.link.restore();
  const next = await site.start({ sources });
  await site.untilDrained();
  for (const [path, bytes] of copies) writeFileSync(path, bytes);
  await site.untilDrained();
  expect(await next.count({ source: 'bell' })).toBe(4);
  expect(idsOf(await next.events({ source: 'mail' }))).toEqual([expect.stringContaining('genuine')]);
  expect(await next.rejects()).toMatchObject([
    { source: 'mail', detail: expect.stringContaining('already used') },
  ]);
});

test('a process starts while the database is down, with the secrets that were stored and retired', async () => {
  const site = await buildSite();
  const first = await site.start();
  const STORED = 'a-secret-that-was-stored';
  await first.admin('/api/sources/pay/secrets', { body: { value: STORED } });
  const { items } = (await first.admin('/api/sources/pay/secrets')).body;
  const configured = items.find(({ id }) => id.startsWith('config'));
  await first.admin(`/api/sources/pay/secrets/${configured.id}`, { method: 'DELETE' });
  await expect.poll(() => onDisk(site)).toContain('retiredAt');
  await first.end();

  site.link.cut();
  await expect(site.start({ spool: { dir: makeProject() } })).rejects.toThrow('Could not reach MongoDB');
  const second = await site.start();
  expect(await second.ready()).toBe(200);
  expect(await sendAll(second, ['kept'], undefined, { secret: STORED })).toEqual([200]);
  expect(await sendAll(second, ['retired'])).toEqual([503]);
  expect(onDisk(site)).not.toContain(STORED);

  site.link.restore();
  await expect.poll(() => idsOf(site.handled)).toEqual(['kept']);
  expect(second.runtime.store.supportsTransactions).toBe(true);
  await expect.poll(() => sendAll(second, ['retired'])).toEqual([401]);
});

test('a secret that was stored while a process was away costs its sender a retry, unless the sender probes', async () => {
  const site = await buildSite();
  const sources = { books: xero({ secrets: [SECRET] }) };
  await (await site.start({ sources })).end();
  const other = await site.start({ spool: false });
  await other.admin('/api/sources/pay/secrets', { body: { value: 'stored-meanwhile' } });
  await other.end();

  site.link.cut();
  const gateway = await site.start({ sources });
  const send = () => sendAll(gateway, ['new'], undefined, { secret: 'stored-meanwhile' });
  expect(await send()).toEqual([503]);
  const probe = {
    headers: { 'x-xero-signature': Buffer.alloc(32).toString('base64') },
    body: '{"events":[]}',
  };
  expect((await gateway.post('books', probe)).status).toBe(401);

  site.link.restore();
  await expect.poll(send).toEqual([200]);
});

test('a full spool gives 503 and is not ready, until it has drained', async () => {
  const site = await buildSite();
  const gateway = await site.start({ spool: { maxBytes: '25kb' } });
  site.link.cut();
  const padded = () => ({ pad: 'x'.repeat(10_000) });
  expect(await sendAll(gateway, ['a', 'b'], padded)).toEqual([200]);
  expect(await sendAll(gateway, ['c'], padded)).toEqual([503]);
  expect(await gateway.ready()).toBe(503);
  expect(gateway.said('could not use the spool')).toMatchObject([
    { cause: expect.stringContaining('maxBytes') },
  ]);

  site.link.restore();
  await site.untilDrained();
  expect(idsOf(await gateway.events())).toEqual(['a', 'b']);
  await expect
    .poll(() => gateway.collection('reject_drops').findOne())
    .toMatchObject({ cause: 'unavailable' });
  await expect.poll(() => gateway.runtime.spooling.spool.standsIn).toBe(true);
});

test('a spool that cannot be written stops no start, gives 503 and raises an alert', async () => {
  const blocker = join(makeProject(), 'file');
  writeFileSync(blocker, '');
  const site = await buildSite({ dir: join(blocker, 'spool') });
  const gateway = await site.start();
  expect(await sendAll(gateway, ['a'])).toEqual([200]);
  await expect
    .poll(async () => (await gateway.admin('/api/alerts')).body.items)
    .toMatchObject([{ kind: 'spool_stuck', message: expect.stringContaining('ENOTDIR') }]);
  site.link.cut();
  expect(await sendAll(gateway, ['b'])).toEqual([503]);
  expect(await gateway.ready()).toBe(503);
});

test.for([false, true])(
  'an erasure holds for what is drained after it (encrypted: %s)',
  async (encryptPayloads) => {
    const site = await buildSite();
    const batches = defineProvider({
      name: 'batches',
      scheme: tokenScheme({ header: 'Authorization' }),
      items: (batch) => batch,
      event: { id: 'id', resource: 'record', type: () => 'item' },
      sample: () => ({ body: [] }),
    });
    const sources = { many: batches({ secrets: [SECRET] }) };
    const config = { sources, encryptPayloads };
    const gateway = await site.start(config);
    site.link.cut();
    const payloads = {
      byResource: { record: 'gone', note: 'PRIVATE' },
      byMention: { email: 'Ada@Example.com', note: 'PRIVATE' },
      byText: { note: 'PRIVATE, of GRACE Hopper' },
      other: { record: 'stays' },
    };
    await sendAll(gateway, Object.keys(payloads), (id) => payloads[id]);
    await sendAll(gateway, ['byText', 'other'], (id) => payloads[id], { secret: 'wrong' });
    await postJson(gateway, 'many', [{ id: 'item', ...payloads.byResource }, { id: 'neighbour' }]);

    const elsewhere = await site.start({ ...config, spool: { dir: makeProject() } }, { uri: site.uri });
    const subjects = [{ resource: 'gone' }, { mentions: 'ada@example.com' }, { contains: 'grace hopper' }];
    for (const body of [...subjects, { source: 'many', resource: 'gone' }])
      expect((await elsewhere.admin('/api/events/erase', { body: { source: 'pay', ...body } })).status).toBe(
        200,
      );
    await sendAll(gateway, ['later'], () => ({ record: 'gone' }));

    site.link.restore();
    await site.untilDrained();
    await expect.poll(() => idsOf(site.handled).sort()).toEqual(['later', 'other']);
    expect(idsOf(await gateway.events({ ignoredBecause: 'erased' }))).toEqual([
      'byResource',
      'byMention',
      'byText',
      'item',
    ]);
    expect(await gateway.count({ externalId: 'neighbour', body: { $exists: true } })).toBe(1);
    expect(await gateway.rejects()).toHaveLength(1);
    for (const { name } of await gateway.db.listCollections().toArray()) {
      const docs = await gateway.db.collection(name).find({}, { raw: true }).toArray();
      expect(Buffer.concat(docs).toString('latin1'), name).not.toMatch(/PRIVATE|hopper|ada@/i);
    }
    await sendAll(gateway, ['byText'], (id) => payloads[id]);
    expect(await gateway.count({ externalId: 'byText', body: { $exists: false } })).toBe(1);
  },
);

test('with encryptPayloads nothing is on disk in clear, and a wrong key loses nothing', async () => {
  const site = await buildSite();
  const config = { encryptPayloads: true };
  const first = await site.start(config);
  site.link.cut();
  const options = { headers: { 'x-note': 'PRIVATE' } };
  await sendAll(first, ['sealed'], () => ({ email: 'PRIVATE' }), options);
  await sendAll(first, ['refused'], () => ({ email: 'PRIVATE' }), { ...options, secret: 'wrong' });
  expect(site.files()).toHaveLength(2);
  expect(onDisk(site)).not.toContain('PRIVATE');
  await first.end();

  site.link.restore();
  const env = { HOOKKEEP_ENCRYPTION_KEY: Buffer.alloc(32, 9).toString('base64') };
  const mistaken = await site.start(config, { env });
  await expect.poll(() => mistaken.said('spooled requests could not be stored')).toHaveLength(2);
  await expect.poll(async () => (await mistaken.admin('/api/spool')).body.items).toMatchObject([{ held: 2 }]);
  await mistaken.end();

  await site.start(config);
  await site.untilDrained();
  await expect.poll(() => site.handled).toMatchObject([{ payload: { email: 'PRIVATE' } }]);
});

test("the log says what an outage stops, without the driver's stack", async () => {
  const site = await buildSite();
  const gateway = await site.start();
  site.link.cut();
  await expect.poll(() => gateway.said('could not look for work')).not.toEqual([]);
  const [{ err }] = gateway.said('could not look for work');
  expect(err).toMatchObject({ name: expect.stringMatching(/^(Mongo|Pool)/), message: expect.any(String) });
  expect(err).not.toHaveProperty('stack');
});
