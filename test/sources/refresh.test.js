import { expect, test, vi } from 'vitest';
import { gate, startPay } from '../support/pay.js';

test('a slow read of the sources undoes no pause and no new secret that came after it', async () => {
  const gateway = await startPay();
  const { store, sources, settings } = gateway.runtime;
  const collection = store.collection('sources');
  const stale = await collection.find().toArray();
  const late = gate();
  vi.spyOn(collection, 'find').mockReturnValueOnce({ toArray: () => late.opened.then(() => stale) });
  const refreshing = sources.refresh();

  await sources.setPaused('pay', true);
  await sources.addSecret(settings.sources.get('pay'), 'the-next-secret');
  late.open();
  await refreshing;
  expect(sources.isPaused('pay')).toBe(true);
  expect(sources.keyring.live(settings.sources.get('pay'))).toHaveLength(2);
});
