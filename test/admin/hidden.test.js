import { createHmac } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import * as providers from '../../providers/index.js';
import { generateSecret, signedRequest } from '../../src/testing/index.js';
import { requiredOptions } from '../providers/options.js';
import { destinationAt, startForwarding, startReceiver } from '../support/receiver.js';
import { READ_TOKEN, SECRET, startGateway } from '../support/gateway.js';
import { listAll } from '../support/operating.js';

const PUBLIC_URL = 'https://hooks.example.test';
const env = { HOOKKEEP_PUBLIC_URL: PUBLIC_URL };
const { hmac, mailgun, token, twilio } = providers;

/** All that the read token can fetch of the stored events and rejects, as text. */
async function everythingShown(gateway) {
  const paths = ['events?limit=200', 'rejects?limit=200'];
  for (const { _id } of await gateway.events())
    paths.push(...['', '/body', '/payload', '/fixture'].map((view) => `events/${_id}${view}`));
  for (const { _id } of await gateway.rejects())
    paths.push(...['', '/body', '/payload', '/explain'].map((view) => `rejects/${_id}${view}`));
  const replies = await Promise.all(
    paths.map((path) => gateway.admin(`/api/${path}`, { token: READ_TOKEN })),
  );
  // 409: no fixture can be made of a form whose source is gone.
  expect(replies.filter(({ status }) => status !== 200 && status !== 409)).toEqual([]);
  return replies.map(({ bytes }) => bytes.toString()).join('\n');
}

/** To the end, since a search that runs out of time gives a short page. */
const found = async (gateway, kind, text) =>
  (await listAll(gateway, `/api/${kind}?contains=${encodeURIComponent(text)}`)).length;

test("no provider's signature is shown, of an event, a reject or a source that is gone", async () => {
  const all = {
    ...providers,
    odd: (options) => hmac({ ...options, header: 'X-Check', encoding: 'base64url' }),
  };
  const [sources, requests, signatures] = [{}, [], []];
  for (const [name, provider] of Object.entries(all)) {
    const { secret, signingSecret } = generateSecret(
      name === 'odd' ? hmac : provider,
      requiredOptions(provider),
    );
    sources[name] = provider({ ...requiredOptions(provider), secrets: [secret] });
    requests.push([
      name,
      signedRequest(sources[name], { url: `${PUBLIC_URL}/hooks/${name}`, secret: signingSecret }),
    ]);
  }
  const gateway = await startGateway({ sources }, { env });
  for (const [name, request] of requests) {
    expect((await gateway.post(name, request)).ok, name).toBe(true);
    await gateway.post(`${name}-misspelt`, request);
    const { scheme } = gateway.runtime.settings.sources.get(name).provider;
    const claims = scheme.claims({ ...request, body: Buffer.from(request.body) });
    const offered = claims.flatMap((claim) => claim.signatures).filter(({ bytes }) => bytes.length > 0);
    expect(offered, name).not.toEqual([]);
    for (const { bytes } of offered)
      for (const form of ['hex', 'base64', 'base64url', 'latin1'])
        signatures.push([name, bytes.toString(form).slice(0, 20)]);
  }
  const without = await startGateway(
    { sources: { other: hmac({ secrets: [SECRET] }) } },
    { uri: gateway.uri },
  );
  for (const reader of [gateway, without]) {
    const shown = await everythingShown(reader);
    expect(shown).toContain('x-shopify-topic');
    expect(signatures.filter(([, text]) => shown.includes(text)).map(([name]) => name)).toEqual([]);
    // A digest would let a weak secret be guessed offline.
    expect(shown).not.toContain('redacted:');
  }
});

test('a signature in a body is hidden in every form, cannot be searched for, and reaches the handler', async () => {
  const handled = [];
  const mail = mailgun({ secrets: [SECRET], handlers: { '*': ({ payload }) => handled.push(payload) } });
  const gateway = await startGateway({ sources: { mail } });
  const blocks = ['a', 'b', 'c', 'd'].map((letter) => {
    const [timestamp, nonce] = [String(Math.floor(Date.now() / 1000)), letter.repeat(50)];
    const signature = createHmac('sha256', SECRET)
      .update(timestamp + nonce)
      .digest('hex');
    return { timestamp, token: nonce, signature, subject: `findable-${letter}` };
  });
  const multipart = new FormData();
  for (const [name, value] of Object.entries(blocks[1])) multipart.set(name, value);
  for (const source of ['mail', 'mial']) {
    await gateway.post(source, { body: new URLSearchParams(blocks[0]) });
    await gateway.post(source, { body: multipart });
    await gateway.post(source, { body: JSON.stringify({ signature: blocks[2], n: 1 }, null, 2) });
    const body = gzipSync(JSON.stringify({ signature: blocks[3], n: 2 }));
    await gateway.post(source, { body, headers: { 'content-encoding': 'gzip' } });
  }
  await expect.poll(() => handled).toHaveLength(4);

  const zipped = (await gateway.admin(`/api/events/${(await gateway.events())[3]._id}/body`)).bytes;
  const shown = (await everythingShown(gateway)) + gunzipSync(zipped);
  for (const { signature } of blocks) {
    expect(shown).not.toContain(signature);
    expect(JSON.stringify(handled)).toContain(signature);
    for (const kind of ['events', 'rejects'])
      expect(await found(gateway, kind, signature.slice(0, 12))).toBe(0);
  }
  for (const kind of ['events', 'rejects']) expect(await found(gateway, kind, 'findable-a')).toBe(1);
});

test('short secrets, secrets in a body and named credentials are hidden, but not from handlers', async () => {
  const handled = [];
  const handlers = { '*': (event, { log }) => (log.info({ headers: event.headers }), handled.push(event)) };
  const pay = hmac({ secrets: [SECRET, 's3cr3t', 'qwzxkv', 'long/secret+="é'], handlers });
  const gateway = await startGateway({ sources: { pay } });
  const headers = {
    'x-wrong': 's3cr3t',
    'x-other': 'qwzxkv',
    'x-auth-token': 'named-one',
    'x-note': 'plain',
  };
  const payload = { a: 's3cr3t', b: 'qwzxkv', c: 'long/secret+="é', d: 'visible' };
  const path = 'pay?api_key=named-two&who=s3cr3t&branch=north';
  await gateway.send(path, payload, { headers });
  await gateway.send(path, payload, { headers, secret: 'wrong' });
  await gateway.post('pay', { body: new URLSearchParams({ ...payload, password: 'named-three' }) });
  await gateway.post('pay', { body: Buffer.concat([Buffer.from([0xff]), Buffer.from(SECRET)]) });
  await gateway.post('pay', { headers: { 'x-signature': 's3cr3t' } });
  await expect.poll(() => handled).toMatchObject([{ headers, payload }]);

  const shown = (await everythingShown(gateway)) + JSON.stringify(gateway.logs);
  const hex = Buffer.from(SECRET).toString('hex');
  for (const text of [
    's3cr3t',
    'qwzxkv',
    'named-',
    'long/',
    'long%2F',
    SECRET,
    hex,
    handled[0].headers['x-signature'],
  ])
    expect.soft(shown.includes(text), text).toBe(false);
  for (const text of ['branch=north', 'visible', 'plain', 'the secret itself'])
    expect.soft(shown).toContain(text);
  for (const text of ['s3c', 'named-one', 'named-t'])
    expect.soft(await found(gateway, 'rejects', text), text).toBe(0);
  expect(await found(gateway, 'rejects', 'plain')).toBe(1);
});

test('a reject with a credential in its signed URL, or a secret in another header, is recovered', async () => {
  const sms = twilio({ secrets: ['the-new-twilio-secret'] });
  const before = { sms: twilio({ secrets: [SECRET] }), bell: token({ secrets: [SECRET], header: 'X-One' }) };
  const gateway = await startGateway({ sources: before }, { env });
  const path = 'sms?token=our-own&api_key=too';
  await gateway.post(path, signedRequest(sms, { url: `${PUBLIC_URL}/hooks/${path}` }));
  await gateway.post('bell', { body: 'rung', headers: { 'x-two': SECRET } });
  expect(await everythingShown(gateway)).not.toContain('our-own');

  const sources = { sms, bell: token({ secrets: [SECRET], header: 'X-Two' }) };
  const fixed = await startGateway({ sources }, { env, uri: gateway.uri });
  for (const source of ['sms', 'bell'])
    expect
      .soft((await fixed.admin('/api/rejects/recover', { body: { source } })).body.recovered, source)
      .toBe(1);
});

test("a destination's reply shows nothing of its URL's password or query", async () => {
  const receiver = await startReceiver(({ url, headers }, response) => {
    const signature = headers['webhook-signature'];
    response
      .writeHead(400)
      .end(`no route ${url}; pwd is wrong; k was zq9; ${headers.authorization} ${signature}`);
  });
  const url = `http://crm:pwd@${new URL(receiver.url).host}/in?k=zq9&t=a%20long+value`;
  const shop = await startForwarding({ crm: destinationAt({ url }, { retry: [] }) });
  await shop.send('shop');
  const [{ _id }] = await shop.untilDeliveries({ state: 'failed' });
  const [{ reply }] = (await shop.admin(`/api/deliveries/${_id}`)).body.attempts;
  expect(reply).toBe(
    'no route /in?k=[secret]&t=[secret]; [secret] is wrong; k was [secret]; Basic [secret] v1,[secret]',
  );
});

test("the log has an error's name, message, code, stack and cause, and nothing else", async () => {
  const config = { headers: { Authorization: 'Bearer users-own-key' }, data: 'private' };
  const cause = Object.assign(new TypeError('socket closed'), { code: 'ECONNRESET', config });
  const error = Object.assign(new Error('call failed', { cause }), { code: 'ERR_BAD_REQUEST', config });
  cause.cause = error;
  const handlers = {
    error: (_, { log }) => (log.warn({ error }, 'its own line'), Promise.reject(error)),
    object: () => Promise.reject({ message: 'not an Error', config: { headers: config.headers } }),
  };
  const gateway = await startGateway({ sources: { pay: hmac({ secrets: [SECRET], handlers, retry: [] }) } });
  for (const type of ['error', 'object']) await gateway.send('pay', {}, { type });
  await expect.poll(() => gateway.count({ state: 'failed' })).toBe(2);

  const { err } = gateway.logs.find((line) => line.type === 'error' && line.err);
  expect(err).toMatchObject({
    name: 'Error',
    message: 'call failed',
    code: 'ERR_BAD_REQUEST',
    stack: expect.stringContaining('hidden.test.js'),
    cause: { name: 'TypeError', message: 'socket closed', code: 'ECONNRESET' },
  });
  const written = JSON.stringify([gateway.logs, await gateway.events()]);
  expect(written + (await everythingShown(gateway))).not.toMatch(/users-own-key|private/);
});
