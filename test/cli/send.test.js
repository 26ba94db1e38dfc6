import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as providers from '../../providers/index.js';
import { readFixture, requestFor } from '../../src/cli/fixture.js';
import { freePort } from '../../src/local-db/embedded.js';
import { generateSecret, signedRequest } from '../../src/testing/index.js';
import { requiredOptions } from '../providers/options.js';
import { buildSite } from '../spool/support.js';
import { cliFor } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { makeProject, runCli, startProcess } from '../support/process.js';
import { PARTNER_CONFIG } from '../support/project.js';
import { connectTenant } from '../support/tenants.js';

test("sends a file's own bytes, standard input, and an event that was saved from another gateway", async () => {
  const cwd = makeProject(PARTNER_CONFIG);
  const gateway = await startProcess(cwd);
  const body = '{ "id": 9007199254740993,\r\n  "note": "café" }\n';
  writeFileSync(join(cwd, 'body.json'), body);
  const flags = ['-t', 'a.b', '-H', 'X-Event-Id: one', '-H', 'X-Note: two', '-q', 'tag=a&tag=b'];
  const sent = await runCli(['send', 'partner', ...flags, 'body.json'], { cwd });
  expect(sent).toMatchObject({ code: 0, stdout: expect.stringContaining(`200 from ${gateway.url}`) });
  const [event] = await gateway.events();
  expect(event).toMatchObject({ externalId: 'one', type: 'a.b' });
  expect((await gateway.admin(`/api/events/${event._id}/body`)).bytes.toString()).toBe(body);

  const refused = await runCli(['send', 'partner', '-'], { cwd, input: '{ not json' });
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringMatching(/^400 .*malformed/) });

  const shown = await runCli(['events', 'show', String(event._id)], { cwd });
  expect(shown.stdout).toContain('Query:\n  tag=a\n  tag=b\n');
  expect((await runCli(['events', 'save', String(event._id), '-o', 'saved.json'], { cwd })).code).toBe(0);
  const handled = [];
  const partner = providers.hmac({
    secrets: ['test-secret'],
    handlers: { '*': (seen) => handled.push(seen) },
  });
  const other = await startGateway({ sources: { partner } });
  await runCli(['send', 'partner', 'saved.json', '--url', `${other.url}/hooks/partner/`], { cwd });
  await expect
    .poll(() => handled)
    .toMatchObject([
      {
        externalId: 'one',
        type: 'a.b',
        query: { tag: ['a', 'b'] },
        payload: { id: '9007199254740993', note: 'café' },
      },
    ]);
});

test('sends as a tenant: with its secret from standard input, or about its account', async () => {
  const cwd = makeProject(`
    import { shopify, stripe } from 'hookkeep/providers';
    export default {
      sources: {
        own: stripe({ tenants: true }),
        shop: shopify({ tenants: 'account', secrets: ['app-secret'] }),
        connect: stripe({ tenants: 'account', secrets: ['whsec_connect'] }),
      },
    };`);
  const gateway = await startProcess(cwd);
  await connectTenant(gateway, 'ada', 'own', { secrets: ['whsec_ada'], account: 'acct_ada' });
  await connectTenant(gateway, 'ada', 'shop', { account: 'ada.myshopify.com' });
  await connectTenant(gateway, 'ada', 'connect', { account: 'acct_ada' });
  const cli = cliFor(gateway);
  expect((await cli('send own')).stderr).toContain('Name one with --tenant');
  expect((await cli('send own --tenant ada')).stderr).toContain("Give the tenant's secret");
  expect((await cli('send shop --tenant bob')).stderr).toContain('There is no connection of "bob"');
  await cli.ok('send own --tenant ada', { input: 'whsec_ada\n' });
  for (const source of ['shop', 'connect']) await cli.ok(`send ${source} --tenant ada`);
  expect((await gateway.events()).map(({ source, tenant }) => `${source}/${tenant}`)).toEqual([
    'own/ada',
    'shop/ada',
    'connect/ada',
  ]);
});

test("a fixture of any provider's event comes back as the same event", async () => {
  const [sources, signingSecrets, handled] = [{}, {}, {}];
  const handlers = { '*': (event) => (handled[event.source] = event) };
  for (const [name, provider] of Object.entries(providers)) {
    const { secret, signingSecret } = generateSecret(provider, requiredOptions(provider));
    sources[name] = sources[`${name}-again`] = provider({
      ...requiredOptions(provider),
      secrets: [secret],
      handlers,
    });
    signingSecrets[name] = signingSecret;
  }
  const publicUrl = 'https://hooks.example.test';
  const gateway = await startGateway({ sources }, { env: { HOOKKEEP_PUBLIC_URL: publicUrl } });
  async function deliver(name, source, options) {
    const url = `${publicUrl}/hooks/${source}`;
    const request = signedRequest(sources[source], { ...options, url, secret: signingSecrets[name] });
    expect((await fetch(request.url.replace(publicUrl, gateway.url), request)).ok, source).toBe(true);
    await expect.poll(() => handled[source], { message: source }).toBeDefined();
    const { type, externalId, account, resource, headers, payload } = handled[source];
    return { source: name, type, externalId, account, resource, headers, payload };
  }

  const roundTrips = Object.keys(providers).map(async (name) => {
    const { headers, ...event } = await deliver(name, name);
    const fixture = readFixture(Buffer.from(JSON.stringify({ ...event, headers })));
    // Where the signature or the signed time is inside the payload, it is made anew.
    const signing = ['signature', 'Signature', 'webhookTimestamp'];
    const payload = expect.objectContaining(
      Object.fromEntries(Object.entries(event.payload).filter(([key]) => !signing.includes(key))),
    );
    expect
      .soft(await deliver(name, `${name}-again`, requestFor(fixture)))
      .toMatchObject({ ...event, payload });
  });
  await Promise.all(roundTrips);
});

test.for([
  ['an unknown source', ['patner'], /named "patner"\. The config has: partner\./],
  ['a missing file', ['partner', 'typo.json'], /no file at .*typo\.json/],
  ['a missing key', ['partner', '--private-key', 'typo.pem'], /no file at .*typo\.pem/],
  ['a URL with no scheme', ['partner', '--url', 'localhost:1'], /--url takes an http:.*"localhost:1"/],
  ['no gateway', ['partner'], /Could not reach http:\/\/127\.0\.0\.1:\d+\/hooks\/partner.*hookkeep dev/],
])('%s is explained', async ([, args, message]) => {
  const options = { cwd: makeProject(PARTNER_CONFIG), env: { PORT: String(await freePort()) } };
  expect(await runCli(['send'].concat(args), options)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
});

test('a 503 is not called a refusal, since the spool may have the event', async () => {
  const site = await buildSite();
  const partner = providers.hmac({ secrets: ['test-secret'] });
  const gateway = await site.start({ sources: { partner }, spool: { durable: false } });
  site.link.cut();
  const sent = await runCli(['send', 'partner', '--url', gateway.url], { cwd: makeProject(PARTNER_CONFIG) });
  expect(sent).toMatchObject({ code: 1, stderr: expect.stringContaining('may be waiting in the spool') });
  site.link.restore();
  await expect.poll(() => gateway.count({ source: 'partner' })).toBe(1);
});
