import { ObjectId } from 'mongodb';
import { expect, test } from 'vitest';
import { newDelivery } from '../../src/deliveries/deliveries.js';
import { OwnRuns } from '../../src/deliveries/own-runs.js';

test('a lane counts as fast only while it is, and for its own source', () => {
  let now = 0;
  const runs = new OwnRuns(() => now);
  const start = (count, source) => {
    for (let at = 1; at <= count; at++) runs.note({ source, dueAt: new Date(at) });
  };
  start(250, 'fast');
  start(249, 'slow');
  for (now of [0, 1999]) {
    expect(runs.frontIfFast('fast')).toEqual(new Date(250));
    expect(runs.frontIfFast('slow')).toBeUndefined();
  }
  now = 2000;
  expect(runs.frontIfFast('fast')).toBeUndefined();
});

test("an event that is routed while it waits in a streak gives its delivery the resource's key", () => {
  const event = { _id: new ObjectId(), source: 'shop', receivedAt: new Date() };
  const keyOf = (fields) => newDelivery({ ...event, ...fields }, 'app', new Date()).key;
  expect([keyOf({ streakKey: 'k' }), keyOf({ key: 'k' })]).toEqual(['shopk', 'shopk']);
});
