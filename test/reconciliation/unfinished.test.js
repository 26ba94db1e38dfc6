import { expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { startPay } from '../support/pay.js';

/** With a provider that is down until the test says otherwise. */
async function startWithTenants(ids) {
  const provider = { isDown: true };
  const list = () => (provider.isDown ? Promise.reject(new Error('down')) : { events: [] });
  const reconcile = { list, types: ['*'], every: '20d' };
  const gateway = await startPay({ tenants: true, secrets: [], reconcile });
  await Promise.all(ids.map((id) => gateway.gateway.tenants.connect(id, 'pay')));
  const cli = cliFor(gateway);
  const failRun = async (flags) => /--resume (\w+)/.exec((await cli(`reconcile pay ${flags}`)).stderr)?.[1];
  return { gateway, provider, cli, failRun };
}

test('to resume a run over all tenants is to resume its parts', async () => {
  const { gateway, provider, cli, failRun } = await startWithTenants(['ada']);
  const failing = async () => (await gateway.admin('/api/tenants?failing=true')).body.items;
  const id = await failRun(`--until ${gateway.runtime.store.clock.now().toISOString()}`);
  expect(await failing()).toHaveLength(1);

  provider.isDown = false;
  await cli.ok(`reconcile pay --resume ${id}`);
  await cli.ok('reconcile pay');
  expect(await failing()).toEqual([]);
});

test('a run is offered for resuming though its parts would fill a page', async () => {
  const { cli, failRun } = await startWithTenants(Array.from({ length: 101 }, (_, n) => `t${n}`));
  const id = await failRun('--since 2d');
  expect((await cli.ok('status')).match(/--resume \w+/g)).toEqual([`--resume ${id}`]);
});

test('no run is offered for resuming once its tenant or its source has gone', async () => {
  const { gateway, cli, failRun } = await startWithTenants(['ada']);
  const [ofAll, ofAda] = [await failRun('--since 2d'), await failRun('--tenant ada --since 3d')];
  expect(await cli.ok('status')).toContain(ofAda);
  await gateway.gateway.tenants.disconnect('ada', 'pay');
  expect((await cli.ok('status')).match(/--resume \w+/g)).toEqual([`--resume ${ofAll}`]);
  await gateway.stop();

  const unreconciled = await startPay({}, {}, { uri: gateway.uri });
  expect(await cliFor(unreconciled).ok('status')).not.toContain('--resume');
});
