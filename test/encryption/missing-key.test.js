import { expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { expire, firing, firingKinds, settled, statesById } from '../support/housekeeping.js';
import { ADA, dumpHolds, idOf, OLD, scene, WRONG } from './scene.js';

const send = (gateway, id, options) => gateway.send('shop', { email: ADA }, { id, type: 'ok', ...options });

/** A stop that is slow leaves its process's report of its keys to expire. */
const untilNoProcess = ({ collection }, filter) =>
  expect
    .poll(() => collection('key_holders').countDocuments({ ...filter, expiresAt: { $gt: new Date() } }))
    .toBe(0);

test.for([
  ['wrong', [WRONG]],
  ['missing', []],
])('with a %s key events are received and wait, and the right key alone handles them', async ([, keys]) => {
  const { start, seen, receiver } = await scene();
  const first = await start(true, [OLD], { role: 'intake' });
  await send(first, 'before');
  await send(first, 'refused', { secret: 'another' });
  const [{ _id }] = await first.events();
  await first.stop();

  const locked = await start(true, keys);
  const lack = `HOOKKEEP_ENCRYPTION_KEY lacks the key ${idOf(OLD)}`;
  expect(locked.logs).toContainEqual(expect.objectContaining({ msg: expect.stringContaining(lack) }));
  expect((await send(locked, 'during')).status).toBe(200);
  // By the job itself, so the worker has been running for a while.
  await expect
    .poll(async () => (await locked.get('alerts')).items)
    .toMatchObject([{ kind: 'encryption_key_missing', message: expect.stringContaining(lack) }]);
  expect(await cliFor(locked)('status --check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(lack),
  });
  for (const refused of [
    locked.admin(`/api/events/${_id}/body`),
    locked.admin(`/api/events?mentions=${ADA}`),
    locked.admin('/api/events?contains=ada'),
    locked.post('events/erase', { source: 'shop', account: 'ada' }),
    locked.post('rejects/recover', { source: 'shop' }),
  ])
    expect(await refused).toMatchObject({ status: 409, body: { message: expect.stringContaining(lack) } });
  await expire(locked, 'events', 'rejects');
  expect(await locked.rejects()).toHaveLength(1);
  await expect.poll(() => locked.collection('deliveries').countDocuments()).toBe(2);
  for (const name of ['events', 'deliveries']) {
    const docs = await locked.collection(name).find().toArray();
    expect(new Set(docs.map(({ state, attempts }) => attempts ?? state))).toEqual(new Set(['pending']));
  }
  expect(await dumpHolds(locked, 'planted')).toEqual([]);
  await locked.stop();
  await untilNoProcess(locked, { lacking: idOf(OLD) });

  const right = await start(true, [OLD]);
  expect(await right.mentioning(ADA)).toEqual(['before', 'during']);
  await expect.poll(() => receiver.requests).toHaveLength(2);
  await settled(right);
  expect(seen.map(({ payload }) => payload.email)).toEqual([ADA, ADA]);
  expect(await firing(right)).toEqual([]);
});

test('a key that is lost for good can be abandoned, once no process has it', async () => {
  const { start } = await scene();
  const first = await start(true, [OLD], { role: 'intake' });
  await send(first, 'lost');
  const locked = await start(true, [WRONG]);
  const abandon = (...flags) => cliFor(locked)(['rekey', '--abandon', idOf(OLD), ...flags]);
  expect((await abandon('--yes')).stderr).toContain('A running process has the key');
  await first.stop();
  await untilNoProcess(locked, { lacking: { $ne: idOf(OLD) } });
  expect((await abandon()).stderr).toContain('Nothing was changed');
  expect(await abandon('--yes')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No key opens 1 record'),
  });
  await send(locked, 'new');
  await expect.poll(() => statesById(locked)).toEqual({ lost: 'failed', new: 'processed' });
  expect(await firingKinds(locked)).not.toContain('encryption_key_missing');
});
