import { expect, test } from 'vitest';
import { advanceBroadcasts, beginBroadcasts } from '../../../src/deliveries/endpoints/broadcasts.js';
import { outbox } from '../../../src/index.js';
import { startPlatform } from '../../support/endpoints.js';
import { startReceiver, verify } from '../../support/receiver.js';

const NEWS = { type: 'terms.changed', payload: { version: 2 }, externalId: 'terms-2' };

test("a broadcast is stored once and reaches every tenant's endpoints, and no field can cause one", async () => {
  const receiver = await startReceiver();
  const app = await startPlatform({}, { sources: { unlisted: outbox() } });
  const secrets = {};
  for (const tenant of ['acme', 'globex']) secrets[tenant] = (await app.register(tenant, receiver)).secret;
  await app.register('initech', receiver, { types: ['order.*'] });

  const post = (path, body) => app.admin(`/api/sources/${path}`, { body });
  for (const field of [{ broadcast: true }, { tenant: '*' }])
    expect((await post('backoffice/events', { ...NEWS, ...field })).status).toBe(400);
  await expect(app.gateway.publish('backoffice', NEWS, { broadcast: true })).rejects.toThrow(
    /unknown option/,
  );
  expect((await post('backoffice/broadcasts', { ...NEWS, tenant: 'acme' })).status).toBe(400);
  expect((await post('unlisted/broadcasts', NEWS)).status).toBe(404);
  await expect(app.gateway.broadcast('unlisted', NEWS)).rejects.toThrow(/endpoints.sources/);

  const { body } = await post('backoffice/broadcasts', NEWS);
  expect(await app.gateway.broadcast('backoffice', NEWS)).toEqual({ id: body.id, duplicate: true });
  await app.untilDeliveries({ state: 'delivered' }, 2);
  await expect.poll(() => app.events()).toMatchObject([{ state: 'processed' }]);
  expect(receiver.requests.map(({ headers }) => headers['hookkeep-tenant']).sort()).toEqual([
    'acme',
    'globex',
  ]);
  for (const request of receiver.requests) verify(request, secrets[request.headers['hookkeep-tenant']]);
  const [{ id }] = (await app.as('globex', '/deliveries')).body.items;
  expect((await app.as('globex', `/deliveries/${id}/body`)).bytes.toString()).toBe('{"version":2}');
});

test('a broadcast that was interrupted is finished by other workers, with one delivery each', async () => {
  const receiver = await startReceiver();
  const api = await startPlatform({}, {}, { role: 'intake' });
  const { store, wakeups, endpoints } = api.runtime;
  const make = (at) => endpoints.parts().changes.create(`tenant-${at % 13}-${at % 2}`, { url: receiver.url });
  await Promise.all(Array.from({ length: 70 }, (_, at) => make(at)));
  await api.gateway.broadcast('backoffice', NEWS);
  await beginBroadcasts(store, await api.events());
  await advanceBroadcasts(store, wakeups);
  expect(await api.deliveries()).toHaveLength(50);
  await api.register('latecomer', receiver);
  // The event's run is repeated here: a worker's could come after the last batch, and begin anew with the latecomer.
  await beginBroadcasts(store, await api.events());
  await api.collection('events').updateOne({}, { $set: { state: 'processed' }, $unset: { dueAt: '' } });

  await Promise.all([1, 2].map(() => startPlatform({}, {}, { uri: api.uri })));
  await api.untilDeliveries({ state: 'delivered' }, 70);
  await expect.poll(() => api.collection('broadcasts').countDocuments()).toBe(0);
  expect(await api.deliveries()).toHaveLength(70);
  expect(receiver.requests).toHaveLength(70);
});
