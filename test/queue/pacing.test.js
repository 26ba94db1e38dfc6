import { ObjectId } from 'mongodb';
import { expect, test, vi } from 'vitest';
import { eventQueue } from '../../src/events/events.js';
import { waitsForPace } from '../../src/queue/worker/pacing.js';
import { seedEvents } from '../support/operating.js';
import { startPay, untilState } from '../support/pay.js';

const post = (gateway, path, body) => gateway.admin(path, { method: 'POST', body });

test('a replay keeps its rate after a pause that outlasted it', async () => {
  const ranAt = [];
  const handlers = {
    '*': (_event, { replay }) => {
      if (replay) ranAt.push(Date.now());
    },
  };
  const gateway = await startPay({ handlers });
  await Promise.all(Array.from({ length: 30 }, (_, n) => gateway.send('pay', { n })));
  await untilState(gateway, 'processed', 30);

  await post(gateway, '/api/sources/pay/pause');
  const { body } = await post(gateway, '/api/events/replay', { source: 'pay', state: 'processed', rate: 20 });
  expect(body).toMatchObject({ replayed: 30 });
  await expect.poll(() => gateway.count({ dueAt: { $lt: new Date() } })).toBe(30);
  const resumedAt = Date.now();
  await post(gateway, '/api/sources/pay/resume');
  await untilState(gateway, 'processed', 30);

  expect(ranAt).toHaveLength(30);
  expect(ranAt.filter((at, place) => at - resumedAt < place * 50 - 10)).toEqual([]);
});

test('a lane that has been held all along adds nothing to the delay of a short pause', async () => {
  const gateway = await startPay({}, {}, { role: 'intake' });
  const { store } = gateway.runtime;
  const [id, start] = [new ObjectId(), Date.now()];
  const planned = (afterMs) => ({
    dueAt: new Date(start + afterMs),
    pace: { id, at: new Date(start + afterMs) },
  });
  await seedEvents(gateway, 1, () => ({ source: 'held', state: 'pending', ...planned(0) }));
  async function waitsAt(nowMs, ...claimed) {
    vi.spyOn(store.clock, 'ms').mockReturnValue(start + nowMs);
    return [...(await waitsForPace(store, eventQueue, claimed.map(planned))).values()];
  }
  expect(await waitsAt(60_000, 60_000)).toEqual([]);
  expect(await waitsAt(65_000, 60_100, 60_200)).toEqual([100]);
});
