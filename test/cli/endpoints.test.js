import { expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { startPlatform } from '../support/endpoints.js';
import { startReceiver, verify } from '../support/receiver.js';
import { READ_TOKEN } from '../support/spawn.js';

test('endpoints are added, listed worst first, mended, rotated and deleted', async () => {
  const [good, gone] = await Promise.all([startReceiver(), startReceiver(410)]);
  const app = await startPlatform({ retry: [] });
  const cli = cliFor(app);
  const refusal = async (line, options) => (await cli(line, options)).stderr;
  expect(await cli.ok('endpoints')).toContain('There are no endpoints');
  expect(await refusal('endpoints add ada not-a-url')).toContain('url:');
  const [secret] = /whsec_\S+/.exec(
    await cli.ok(`endpoints add ada ${good.url} --types order.*,terms.changed`),
  );
  const { id } = await cli.json(`endpoints add bob ${gone.url}?token=hush --description Warehouse`);

  expect(await refusal('broadcast backoffice terms.changed --data {} --tenant ada')).toContain('--tenant');
  await cli.ok('broadcast backoffice terms.changed --data {"n":12345678901234567890}');
  // An endpoint is `ok` before its first delivery, and is disabled before that delivery is handed back.
  await app.untilDeliveries({ state: { $ne: 'running' }, attempts: { $exists: true } }, 2);
  await expect.poll(() => cli.ok('endpoints')).toMatch(/\n\w+ +bob .* it answered 410 .*\n\w+ +ada .* ok /);
  verify(good.requests[0], secret);
  expect(String(good.requests[0].body)).toBe('{"n":12345678901234567890}');
  expect((await cli.json('endpoints --state disabled')).items).toMatchObject([{ id }]);
  expect((await cli.json('endpoints --tenant ada')).items).toMatchObject([{ tenant: 'ada' }]);
  expect(await cli.ok(`endpoints show ${id}`)).toMatch(/token=\[secret\][^]*Warehouse[^]*endpoints enable/);
  const asReader = await cli.ok(`endpoints show ${id}`, { env: { HOOKKEEP_ADMIN_TOKEN: READ_TOKEN } });
  expect(asReader).toContain(`${new URL(gone.url).origin}\n`);
  expect(await cli.ok('tenants show bob')).toMatch(new RegExp(`${id} .* it answered 410`));

  const held = await cli(`deliveries --endpoint ${id}`);
  expect(held.stdout).toMatch(/ERROR\n\w+ .* 127\.0\.0\.1:\d+ +bob .* held: endpoint disabled .*\n$/);
  expect(held.stderr).toContain(`hookkeep endpoints enable ${id}`);
  expect((await cli.json('deliveries --destination ~endpoints')).items).toHaveLength(2);
  expect(await refusal(`deliveries dismiss --endpoint ${'0'.repeat(24)} --yes`)).toContain(
    'There is no endpoint',
  );
  expect(await cli(`endpoints test ${id}`)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('410'),
  });

  gone.answer = 500;
  await cli.ok(`endpoints enable ${id}`);
  await app.untilDeliveries({ state: 'failed' });
  gone.answer = 200;
  const rotated = await cli.json(`endpoints rotate ${id} --overlap 0s`);
  expect(await cli.ok(`deliveries replay --endpoint ${id} --yes`)).toContain('Queued 1 delivery');
  await app.untilDeliveries({ state: 'delivered' }, 2);
  verify(gone.requests.at(-1), rotated.secret);
  expect(await cli.ok('deliveries replay --destination ~endpoints --state delivered --yes')).toContain(
    'Queued 2',
  );
  await expect.poll(() => good.requests).toHaveLength(2);
  expect(await cli.ok(`endpoints test ${id}`)).toContain('Delivered');

  expect(await cli.ok(`endpoints disable ${id}`)).toContain('is disabled');
  expect(await refusal(`endpoints delete ${id}`)).toMatch(/of bob[^]*Add --yes/);
  await cli.ok(`endpoints delete ${id} --yes`);
  expect(await refusal(`endpoints show ${id}`)).toContain('There is no endpoint');
});
