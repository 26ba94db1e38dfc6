import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, runCli, startProcess } from '../../support/process.js';
import { startStripe, STRIPE_KEY, STRIPE_SECRET, stripeWebhook } from './fakes/stripe.js';
import { drained } from '../../support/provider-api.js';
import { ago, DAY } from '../../support/time.js';

test('the Stripe example keeps a collection in step, and the commands say what was recovered', async () => {
  const fake = await startStripe();
  const folder = makeProject();
  const config = readFileSync(
    new URL('../../../examples/stripe-invoices/hookkeep.config.ts', import.meta.url),
  );
  writeFileSync(join(folder, 'hookkeep.config.ts'), config);
  const gateway = await startProcess(folder, {
    env: { STRIPE_SECRET, STRIPE_API_KEY: STRIPE_KEY, STRIPE_API_URL: fake.url },
  });
  const cli = (...args) => runCli([...args, '--url', gateway.adminUrl], { cwd: folder });
  const lastLine = ({ stdout }) => stdout.trimEnd().split('\n').at(-1);
  async function invoices() {
    await drained(gateway);
    const docs = await gateway.db.collection('invoices').find().toArray();
    return Object.fromEntries(docs.map(({ _id, status }) => [_id, status]));
  }

  const opened = fake.updateInvoice('in_1', { status: 'open' });
  const paid = fake.updateInvoice('in_1', { status: 'paid' });
  const draft = fake.updateInvoice('in_2', { status: 'draft' });
  for (const event of [paid, opened, draft, fake.emit('invoice.upcoming', { object: 'invoice' })])
    await gateway.post('billing', stripeWebhook(event));
  expect(await invoices()).toEqual({ in_1: 'paid', in_2: 'draft' });

  fake.put('/v1/invoices/in_2', undefined);
  fake.emit('invoice.deleted', draft.data.object);
  fake.updateInvoice('in_old', { status: 'void' }, { at: ago(10 * DAY) });
  expect(lastLine(await cli('reconcile', 'billing', '--dry-run'))).toBe(
    'Stripe listed 5; 4 known; 1 would be recovered',
  );
  expect(lastLine(await cli('reconcile', 'billing'))).toBe('Stripe listed 5; 4 known; 1 recovered');
  expect(await invoices()).toEqual({ in_1: 'paid' });

  // The command says nothing for 2 s, and must then find the run still waiting.
  fake.interfere(({ path }) => path === '/v1/events', { status: 429, headers: { 'retry-after': '6' } });
  const backfill = await cli('reconcile', 'billing', '--since', '40d', '--until', '1d');
  expect(backfill.stderr).toContain('So far: listed 0; 0 known; 0 recovered\n');
  expect(backfill.stdout).toMatch(
    /^From .*\nNot listed, from .*does not reach that far back\.\nStripe listed 1; 0 known; 1 recovered\n$/,
  );
  expect(await invoices()).toEqual({ in_1: 'paid', in_old: 'void' });

  fake.interfere(() => true, {
    status: 401,
    body: { error: { message: `Expired API Key provided: ${STRIPE_KEY}` } },
  });
  const refused = await cli('reconcile', 'billing');
  expect(refused.code).toBe(1);
  expect(refused.stderr).toMatch(
    /The run is incomplete: v1: stripe refused the API credentials.*Expired API Key provided: \[secret\]/,
  );
  expect((await cli('reconciliations', 'billing', '-n', '2')).stdout).toMatch(
    /manual +incomplete .*refused.*\n.*manual +partial +1 +0 +1 +a span was too old/,
  );
});
