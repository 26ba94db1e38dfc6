import { expect, test } from 'vitest';
import { appStore, braintree } from '../../providers/index.js';
import { sourceOf } from '../providers/judge.js';
import { cliFor } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';

const SAYING = {
  braintree: (who) => ({ timestamp: '2026-01-01T00:00:00Z', kind: 'check', subject: { customer: { who } } }),
  appStore(who) {
    const { signedPayload } = JSON.parse(sourceOf(appStore).sign().body);
    const sample = JSON.parse(Buffer.from(signedPayload.split('.')[1], 'base64url'));
    const [head, , signature] = signedPayload.split('.');
    const signedTransactionInfo = [
      head,
      Buffer.from(JSON.stringify({ who })).toString('base64url'),
      signature,
    ].join('.');
    return { ...sample, data: { ...sample.data, signedTransactionInfo } };
  },
};

test.each([
  ['braintree', braintree],
  ['appStore', appStore],
])('text that %s encodes is found and erased, in events and rejects', async (name, provider) => {
  const [own, stranger] = [sourceOf(provider), sourceOf(provider)];
  const gateway = await startGateway({ sources: { shop: own.source } }, { role: 'intake' });
  const send = async ({ sign }, who) =>
    (await gateway.post('shop', sign({ body: SAYING[name](who) }))).status;
  const sent = [await send(own, 'Zoë & Sons'), await send(own, 'Bob'), await send(stranger, 'Zoë & Sons')];
  expect(sent).toEqual([200, 200, 401]);

  for (const list of ['events', 'rejects']) {
    const { body } = await gateway.admin(`/api/${list}?contains=${encodeURIComponent('zoë & sons')}`);
    expect(body.items, list).toHaveLength(1);
  }
  const erased = await cliFor(gateway).json('erase --source shop --contains Zoë --yes');
  expect(erased).toMatchObject({ erased: 1, rejects: 1 });
  expect(await gateway.count({ body: { $exists: true } })).toBe(1);
});
