import { createHmac } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import * as providers from '../../providers/index.js';
import { requiredOptions } from '../providers/options.js';
import { sampleRequest } from '../../src/plugin/sample.js';
import { requireSdk } from '../sdks/index.js';
import { SECRET, signedHeaders, startGateway } from '../support/gateway.js';
import { startPay } from '../support/pay.js';
import { cliFor } from '../support/cli.js';

const twilioSdk = requireSdk('twilio/lib/webhooks/webhooks');

const { hmac, github, twilio, token } = providers;
const HEX_SECRET = 'a1b2c3d4e5f60718293a4b5c';
const BODY = '{"n":1}';

async function explainLatest({ admin }) {
  const [latest] = (await admin('/api/rejects?limit=1')).body.items;
  return (await admin(`/api/rejects/${latest.id}/explain`)).body;
}

function signedAs({ key = HEX_SECRET, hash = 'sha256', encoding = 'hex', text, body = BODY }) {
  const headers = signedHeaders(body);
  const signature = createHmac(hash, key).update(text ?? `${headers['x-timestamp']}.${BODY}`);
  return { body, headers: { ...headers, 'x-signature': signature.digest(encoding) } };
}

test('"Everything is 401": the command names each cause and its remedy', async () => {
  const gateway = await startGateway({
    sources: {
      pay: hmac({ secrets: [SECRET, { value: 'retired-secret', expiresAt: '2020-01-01T00:00:00Z' }] }),
      staging: hmac({ secrets: ['staging-secret'] }),
    },
  });
  const cli = cliFor(gateway);
  expect(await cli.ok('rejects explain')).toContain('No refused request');

  await gateway.send('pay', {}, { secret: 'retired-secret' });
  await gateway.send('pay', {}, { secret: 'retired-secret' });
  await gateway.send('pay', {}, { secret: 'staging-secret' });
  await gateway.send('pay', {}, { secret: 'nobody-knows' });
  const signedAt = Math.floor(Date.now() / 1000) * 1000 + 600_000;
  await gateway.send('pay', {}, { at: signedAt });
  await gateway.post('pay', { body: BODY, headers: { 'stripe-signature': 't=1,v1=abc' } });
  await gateway.post('pay', signedAs({ key: SECRET, encoding: 'base64' }));

  const output = await cli.ok('rejects explain');
  expect(output).toMatch(/^pay: expired_secret, 2 requests\n.*expired at 2020-01-01/);
  expect(output).toContain('a secret of the source "staging"');
  const [{ receivedAt }] = await gateway.rejects({ reason: 'stale_timestamp' });
  const seconds = Math.round((signedAt - receivedAt) / 1000);
  expect(output).toContain(`clock is off by ${seconds} seconds: the signed time is ahead`);
  expect(output).toContain(
    'It carries stripe-signature, but "pay" expects the signature of hmac, in x-signature',
  );
  expect(output).toContain('the signature is base64 in x-signature');
  expect(output).toMatch(/failing since 20\d\d-.*hookkeep secrets add pay/s);
  expect(output).not.toMatch(/test-secret|retired-secret|staging-secret|[\da-f]{64}/);
});

test('a sender with the right secret that signs in another way is told how', async () => {
  const gateway = await startPay({ secrets: [HEX_SECRET] });
  const cases = [
    [{ key: Buffer.from(HEX_SECRET, 'hex') }, 'wrong_encoding', 'decoded from hex'],
    [{ key: Buffer.from(HEX_SECRET, 'base64') }, 'wrong_encoding', 'decoded from base64'],
    [{ key: `${HEX_SECRET}\n` }, 'wrong_encoding', 'line break'],
    [{ hash: 'sha1' }, 'wrong_encoding', 'uses hmac-sha1'],
    [{ hash: 'sha512', encoding: 'base64' }, 'wrong_encoding', /hmac-sha512.* base64/],
    [{ text: BODY }, 'wrong_signed_text', 'the body alone'],
    [{ body: '{ "n": 1 }' }, 'wrong_signed_text', 'written out again'],
    [{ key: 'another' }, 'no_secret_matches', 'wrong from the start'],
  ];
  for (const [how, cause, words] of cases) {
    expect((await gateway.post('pay', signedAs(how))).status).toBe(401);
    expect(await explainLatest(gateway)).toEqual({ cause, message: expect.stringMatching(words) });
  }
});

test('"failing since" is the first refusal after the last accepted request', async () => {
  const gateway = await startPay();
  await gateway.send('pay', {}, { secret: 'a stray forgery' });
  await gateway.send('pay');
  expect((await explainLatest(gateway)).message).toContain('Others have been accepted since');

  for (let n = 0; n < 3; n++) await gateway.send('pay', {}, { secret: 'rotated' });
  const { message } = await explainLatest(gateway);
  expect(message).toContain(`failing since ${(await gateway.rejects())[1].receivedAt.toISOString()}`);
  expect(message).toContain('probably rotated');
});

test('a signed URL that is not the public one is found from what the proxy reports', async () => {
  const env = { HOOKKEEP_PUBLIC_URL: 'http://old.example.test' };
  const gateway = await startGateway({ sources: { sms: twilio({ secrets: [SECRET] }) } }, { env });
  const fields = { MessageSid: 'SM1', Body: 'hello' };
  const signature = twilioSdk.getExpectedTwilioSignature(
    SECRET,
    'https://new.example.test/in/hooks/sms',
    fields,
  );
  const proxied = { 'x-forwarded-host': 'new.example.test', 'x-forwarded-prefix': '/in' };
  await gateway.post('sms', {
    body: new URLSearchParams(fields),
    headers: { 'x-twilio-signature': signature, ...proxied },
  });

  const output = await cliFor(gateway).ok('rejects explain');
  expect(output).toContain('url_mismatch');
  expect(output).toContain('Set HOOKKEEP_PUBLIC_URL to https://new.example.test/in,');
});

test('every other refusal has an explanation too', async () => {
  const gateway = await startGateway({
    sources: {
      pay: hmac({ secrets: [SECRET, { value: 'retired', expiresAt: '2020-01-01' }], maxBodySize: 100 }),
      code: github({ secrets: ['github-secret'] }),
      plain: token({ secrets: ['live-token', { value: 'old-token', expiresAt: '2020-01-01' }] }),
    },
  });
  const zipped = { ...signedHeaders(BODY, { secret: 'retired' }), 'content-encoding': 'gzip' };
  await gateway.send('pay', { first: true }, { id: 'taken' });
  const cases = [
    [() => gateway.post('pay', { body: BODY }), 'missing_signature', 'in x-signature'],
    [
      () => gateway.post('pay', { headers: { 'x-hub-signature-256': `sha256=${'0'.repeat(64)}` } }),
      'other_provider',
      '"code"',
    ],
    [
      () => gateway.post('pay', { headers: { 'x-signature': SECRET } }),
      'unreadable_signature',
      'the secret itself',
    ],
    [() => gateway.post('pay', { body: gzipSync(BODY), headers: zipped }), 'expired_secret', '2020'],
    [
      () => gateway.post('plain', { headers: { authorization: 'Bearer old-token' } }),
      'expired_secret',
      '2020',
    ],
    [() => gateway.send('pya'), 'unknown_source', 'point the sender at /hooks/pay'],
    [() => gateway.send('pay', '{"cut'), 'malformed', 'not valid JSON'],
    [() => gateway.send('pay', 'x'.repeat(70_000)), 'too_large', 'maxBodySize'],
    [() => gateway.send('pay', {}, { id: 'taken' }), 'conflict', '"taken"'],
    [() => gateway.post('pay', { method: 'PUT' }), 'method_not_allowed', 'only POST'],
    [() => gateway.post('pay', { headers: { 'content-encoding': 'br' } }), 'unsupported_encoding', 'gzip'],
  ];
  for (const [send, cause, words] of cases) {
    await send();
    const meant = cause === 'unknown_source' && { sentTo: 'pya', signedFor: 'pay' };
    expect(await explainLatest(gateway)).toEqual({
      ...meant,
      cause,
      message: expect.stringContaining(words),
    });
  }
});

describe('every built-in provider', () => {
  // In groups, so that no one test grows with the number of providers.
  const all = Object.entries(providers);
  const starts = [...all.keys()].filter((at) => at % 10 === 0);

  test.for(starts)('has a rotation explained and recovered, from number %i', async (start) => {
    const publicUrl = 'https://hooks.example.test';
    const entries = all.slice(start, start + 10).map(([name, make]) => {
      const provider = resolveProvider(make);
      return {
        name,
        provider,
        old: provider.scheme.generateSecret(),
        next: provider.scheme.generateSecret(),
        make,
      };
    });
    const sources = Object.fromEntries(
      entries.map(({ name, make, old }) => [name, make({ ...requiredOptions(make), secrets: [old.secret] })]),
    );
    const gateway = await startGateway({ sources }, { env: { HOOKKEEP_PUBLIC_URL: publicUrl } });

    for (const { name, provider, next } of entries) {
      await gateway.post(name, { body: BODY });
      expect.soft((await explainLatest(gateway)).cause, name).toMatch(/^(missing|unreadable)_signature$/);

      const { url, headers, body } = sampleRequest(provider, {
        secret: next.signingSecret,
        url: `${publicUrl}/hooks/${name}`,
      });
      await fetch(url.replace(publicUrl, gateway.url), { method: 'POST', headers, body });
      expect.soft((await explainLatest(gateway)).cause, name).toBe('no_secret_matches');

      await gateway.admin(`/api/sources/${name}/secrets`, { body: { value: next.secret } });
      expect.soft((await explainLatest(gateway)).cause, name).toBe('now_valid');
      const recovery = await gateway.admin('/api/rejects/recover', { body: { source: name } });
      expect.soft(recovery.body, name).toMatchObject({ recovered: 1, stillInvalid: 1 });
    }
  });

  function resolveProvider(make) {
    const source = make({ secrets: [] });
    return source.describe(z.object(source.optionSchemas).parse(requiredOptions(make)));
  }
});
