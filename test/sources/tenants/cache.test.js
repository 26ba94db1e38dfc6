import pLimit from 'p-limit';
import { expect, test, vi } from 'vitest';
import { hmac } from '../../../providers/index.js';
import { emptyDatabase, SECRET, startGateway } from '../../support/gateway.js';
import { connectTenant, sendAs } from '../../support/tenants.js';

const sources = {
  shop: hmac({ tenants: true }),
  app: hmac({ tenants: 'account', secrets: [SECRET], account: 'shop' }),
};

/** Two processes' worth of gateway. `reads` has the second's queries on connections. */
async function startTwo() {
  const uri = emptyDatabase();
  const one = await startGateway({ sources }, { uri, role: 'intake' });
  // A spool reads connections on a timer, for its own copy.
  const other = await startGateway(
    { sources, spool: false },
    { uri: `${uri}&monitorCommands=true`, role: 'intake' },
  );
  const reads = [];
  other.runtime.store.client.on('commandStarted', ({ command }) => {
    if (command.find === 'hookkeep_connections') reads.push(command);
  });
  return { one, other, reads };
}

const statusOf = async (pending) => (await pending).status;

test('what one process has just stored is never refused by another', async () => {
  const { one, other } = await startTwo();
  expect(await statusOf(sendAs(other, 'ada', 'shop'))).toBe(404);
  await connectTenant(one, 'ada', 'shop');
  expect(await statusOf(sendAs(other, 'ada', 'shop'))).toBe(200);
  for (const secret of ['second', 'third']) {
    await connectTenant(one, 'ada', 'shop', { secrets: [secret] });
    expect(await statusOf(sendAs(other, 'ada', 'shop', {}, { secret }))).toBe(200);
  }

  await other.send('app', { shop: 'a1' });
  await connectTenant(one, 'ada', 'app', { account: 'a1' });
  await other.send('app', { shop: 'a1' });
  expect((await one.events({ source: 'app' })).map(({ tenant }) => tenant)).toEqual([undefined, 'ada']);
});

test('a secret that may have just changed gets 503 while the database does not say, and is kept', async () => {
  const { one, other } = await startTwo();
  await connectTenant(one, 'ada', 'shop');
  const { tenants, settings } = other.runtime;
  const cached = await tenants.readSource(settings.sources.get('shop'), 'ada');
  vi.spyOn(tenants, 'cachedSource').mockReturnValue(cached);
  vi.spyOn(tenants, 'readSourceAgain').mockReturnValue(new Promise(() => {}));

  const answer = await sendAs(other, 'ada', 'shop', {}, { secret: 'newer' });
  expect([answer.status, await answer.json()]).toEqual([503, { error: 'unavailable' }]);
  expect(answer.headers.get('retry-after')).toMatch(/^\d+$/);
  expect((await one.admin('/api/rejects')).body.items).toMatchObject([{ tenant: 'ada', status: 503 }]);
  expect(await statusOf(fetch(`${other.url}/hooks/shop/ada`, { method: 'POST', body: 'unsigned' }))).toBe(
    401,
  );
});

test.each([0, 1100])(
  'one refresh takes up what another process removed, with %i changes after it',
  async (more) => {
    const { one, other } = await startTwo();
    await connectTenant(one, 'ada', 'shop');
    await connectTenant(one, 'bob', 'app', { account: 'b1' });
    const { tenants, sources: registry } = other.runtime;
    expect(await statusOf(sendAs(other, 'ada', 'shop'))).toBe(200);
    expect(await tenants.tenantOfAccount('app', 'b1')).toBe('bob');

    await connectTenant(one, 'ada', 'shop', { secrets: ['replaced'] });
    await one.runtime.tenants.markDeleting('bob');
    const fewAtOnce = pLimit(16);
    const disconnect = (_, at) => fewAtOnce(() => one.runtime.tenants.disconnect(`t${at}`, 'shop'));
    await Promise.all(Array.from({ length: more }, disconnect));
    await registry.refresh();
    expect(await statusOf(sendAs(other, 'ada', 'shop'))).toBe(401);
    expect([await tenants.isLive('bob'), await tenants.tenantOfAccount('app', 'b1')]).toEqual([
      false,
      undefined,
    ]);
  },
);

test('idle tenants are never read, and known ones not again', async () => {
  const { one, other, reads } = await startTwo();
  await connectTenant(one, 'ada', 'shop');
  await connectTenant(one, 'bob', 'app', { account: 'b1' });
  await other.runtime.sources.refresh();
  expect(reads).toEqual([]);

  const sendBoth = () => Promise.all([sendAs(other, 'ada', 'shop'), other.send('app', { shop: 'b1' })]);
  await sendBoth();
  await other.runtime.sources.refresh();
  await sendBoth();
  reads.length = 0;
  for (let round = 0; round < 5; round++) await sendBoth().then(() => other.runtime.sources.refresh());
  expect(reads).toEqual([]);
  expect(await one.count({ tenant: { $exists: true } })).toBe(14);
});

test('a flood of unknown ids shares its look-ups', async () => {
  const { other, reads } = await startTwo();
  const { tenants, settings } = other.runtime;
  const lookUp = (id) => tenants.readSource(settings.sources.get('shop'), id);
  await Promise.all(Array.from({ length: 900 }, (_, at) => lookUp(`nobody-${at}`)));
  expect(reads).toHaveLength(1);

  // A slower machine only makes fewer.
  const startedAt = performance.now();
  for (let at = 0; at < 10; at++) await lookUp(`later-${at}`);
  expect(reads.length - 2).toBeLessThanOrEqual((performance.now() - startedAt) / 45);
});
