import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { until } from '../test/support/until.js';
import { load } from './load.js';
import { databaseCpuMs } from './rig.js';
import { interleave, SCALE, scaled, show } from './rounds.js';

const backlogOf =
  (fullCount, settings, { workers = 1, beside = async () => {}, fieldsOf } = {}) =>
  async (stand) => {
    const count = scaled(fullCount);
    stand.stored = await stand.template(settings);
    await stand.seed(count, fieldsOf);
    // Paused until every worker is up, so that start-up is not measured.
    const sources = stand.db.collection('hookkeep_sources');
    await sources.updateOne({ _id: 'code' }, { $set: { paused: true } });
    const gateways = await Promise.all(
      Array.from({ length: workers }, () => stand.gateway('worker', settings)),
    );
    const cpuMs = async () => gateways.reduce((sum, one) => sum + one.cpuMs(), await databaseCpuMs());
    const cpuBefore = await cpuMs();
    await sources.updateOne({ _id: 'code' }, { $set: { paused: false } });
    const drained = stand.secondsToDrain([stand.events, stand.db.collection('hookkeep_deliveries')]);
    const [endedAt] = await Promise.all([drained.then(() => Date.now()), beside(gateways)]);
    const cpuMicroseconds = (1000 * ((await cpuMs()) - cpuBefore)) / count;

    const started = { _id: null, at: { $min: { $first: '$attempts.startedAt' } }, count: { $sum: 1 } };
    const first = await stand.events
      .aggregate([{ $match: { state: 'processed' } }, { $group: started }])
      .next();
    assert.equal(first.count, count);
    return {
      rate: (count * 1000) / (endedAt - first.at),
      megabytes: gateways[0].peakMegabytes(),
      cpuMicroseconds,
    };
  };

/** On a backlog of two seconds' intake. A short one favours it, since Agenda's search for a job slows with length. */
async function oneJobPerEvent(stand) {
  const { count } = await load(`${(await stand.rival('job-per-event', 'intake')).url}/hooks/code`, 2 * SCALE);
  await stand.stopAll();
  const events = stand.db.collection('events');
  await events.createIndex({ state: 1 }, { partialFilterExpression: { state: 'pending' } });
  await stand.rival('job-per-event', 'worker');
  const isDone = async () => !(await events.findOne({ state: 'pending' }));
  const startedAt = performance.now();
  await until('the jobs have run', isDone, { everyMs: 100 });
  return { rate: (count * 1000) / (performance.now() - startedAt) };
}

export async function handling() {
  const { baseline, small, large } = await interleave({
    baseline: oneJobPerEvent,
    small: backlogOf(20_000),
    large: backlogOf(200_000),
  });
  const [over, held] = [small.rate / baseline.rate, large.rate / small.rate];
  const figures = ({ rate, megabytes }) => `${show(rate)} a second, peak ${show(megabytes)} MB`;
  return [
    ['Handling: one Agenda job per event (baseline)', `${show(baseline.rate)} a second`],
    ['Handling a backlog of 20,000', figures(small)],
    ['Handling a backlog of 200,000', figures(large)],
    ['Handling against the baseline', `${show(over)}×`],
    ['Rate at 200,000 against 20,000', `${show(held)}×`],
  ];
}

export async function oneResource() {
  const { distinct, one } = await interleave({
    distinct: backlogOf(20_000),
    one: backlogOf(20_000, {}, { fieldsOf: () => ({ resource: 'issue/1' }) }),
  });
  const cpu = [one, distinct].map(({ cpuMicroseconds }) => `${show(cpuMicroseconds)} µs`).join(' against ');
  return [
    ['Handling a backlog of 20,000 on one resource', `${show(one.rate)} a second`],
    [
      'Its CPU for each event, against distinct resources',
      `${cpu}: ${show(one.cpuMicroseconds / distinct.cpuMicroseconds)}×`,
    ],
  ];
}

export async function workers() {
  const settings = { concurrency: 8, waitMs: 20 };
  const { one, three } = await interleave({
    one: backlogOf(2000, settings),
    three: backlogOf(6000, settings, { workers: 3 }),
  });
  const gain = three.rate / one.rate;
  const result = `${show(one.rate)}, then ${show(three.rate)} a second: ${show(gain)}×`;
  return [['1, then 3 workers; concurrency 8, handler waits 20 ms', result]];
}

export async function steps() {
  const { none, one, three, alone } = await interleave({
    none: backlogOf(20_000),
    one: backlogOf(20_000, { steps: 1 }),
    three: backlogOf(20_000, { steps: 3 }),
    alone: backlogOf(1000, { steps: 10, concurrency: 1 }),
  });
  const microseconds = (1e6 / three.rate - 1e6 / none.rate) / 3;
  return [
    [
      'A backlog of 20,000 with 0, 1 and 3 steps',
      `${[none, one, three].map(({ rate }) => show(rate)).join(', ')} a second`,
    ],
    ['Time that a step adds to a backlog', `${show(microseconds)} µs`],
    ['A step with no other event in flight', `${show(1000 / alone.rate / 10)} ms`],
  ];
}

async function pushed(stand) {
  let received = 0;
  const sink = createServer((request, response) =>
    request.resume().on('end', () => (received++, response.end())),
  );
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const figures = await backlogOf(20_000, { destination: `http://127.0.0.1:${sink.address().port}/` })(stand);
  sink.close();
  assert.equal(received, scaled(20_000));
  return figures;
}

export async function forwarding() {
  const { hookkeep } = await interleave({ hookkeep: pushed });
  return [['Handling and forwarding a backlog of 20,000', `${show(hookkeep.rate)} a second`]];
}

/** Each consumer pulls `max` items, decodes them and acks them together. */
const pulledBy = (consumers, max) => (stand) => {
  const pullToken = 'the-token-of-the-benchmark';
  const received = new Set();
  async function consume({ adminUrl }) {
    const headers = { authorization: `Bearer ${pullToken}` };
    const call = async (action, body) =>
      (
        await fetch(`${adminUrl}/api/destinations/sink/${action}`, {
          method: 'POST',
          headers,
          body: JSON.stringify(body),
        })
      ).json();
    while (received.size < scaled(20_000)) {
      const { items } = await call('pull', { max, wait: '500ms' });
      for (const { id, body } of items) assert(Buffer.from(body, 'base64').length > 0 && received.add(id));
      assert.deepEqual(await call('ack', { receipts: items.map(({ receipt }) => receipt) }), { stale: [] });
    }
  }
  const beside = ([gateway]) => Promise.all(Array.from({ length: consumers }, () => consume(gateway)));
  return backlogOf(20_000, { pullToken }, { beside })(stand);
};

export async function pull() {
  const { push, one, four } = await interleave({
    push: pushed,
    one: pulledBy(1, 500),
    four: pulledBy(4, 100),
  });
  const against = ({ rate }) => `${show(rate)} a second: ${show(rate / push.rate)}× forwarding`;
  return [
    ['Handling and forwarding a backlog of 20,000', `${show(push.rate)} a second`],
    ['The same, pulled by 1 consumer, 500 at a time', against(one)],
    ['The same, pulled by 4 consumers, 100 at a time', against(four)],
  ];
}
