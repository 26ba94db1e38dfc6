import assert from 'node:assert/strict';
import { ADMIN_TOKEN } from '../test/support/spawn.js';
import { percentile, sendingDuring } from './load.js';
import { withStand } from './rig.js';
import { show } from './rounds.js';

const COUNT = 100_000;

/** In this order, each finds all of the events: a replay takes dismissed ones, and an erasure takes any. */
const ACTIONS = [
  ['Dismiss', 'dismiss', 'dismissed', {}],
  ['Replay', 'replay', 'replayed', { state: 'ignored' }],
  ['Erase', 'erase', 'erased', { account: 'bulk' }],
];

function failed() {
  const at = new Date();
  const attempts = [{ number: 1, startedAt: at, durationMs: 1, outcome: 'error', error: 'no' }];
  return {
    state: 'failed',
    account: 'bulk',
    dueAt: undefined,
    unrouted: undefined,
    finishedAt: at,
    failures: 1,
    attempts,
  };
}

export function bulk() {
  return withStand(async (stand) => {
    await stand.seed(COUNT, failed);
    const gateway = await stand.gateway('all');
    async function post(verb, body) {
      const response = await fetch(`${gateway.adminUrl}/api/events/${verb}`, {
        method: 'POST',
        body: JSON.stringify({ source: 'code', ...body }),
        headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
      });
      return response.json();
    }

    const rows = [];
    for (const [label, verb, changed, filter] of ACTIONS) {
      const peakBefore = gateway.peakMegabytes();
      const startedAt = performance.now();
      let seconds;
      const countAndAct = async () => {
        const { plan } = await post(verb, { ...filter, dryRun: true });
        const reply = await post(verb, { ...filter, plan });
        seconds = (performance.now() - startedAt) / 1000;
        assert.equal(reply[changed], COUNT, JSON.stringify(reply));
      };
      const statuses = await sendingDuring(gateway, countAndAct());
      const refused = statuses.filter(({ status }) => status !== 200).length;
      const memory = `peak memory ${show(peakBefore)} to ${show(gateway.peakMegabytes())} MB`;
      const p99 = show(
        percentile(
          statuses.map(({ ms }) => ms),
          0.99,
        ),
      );
      const webhooks = `${refused} of ${statuses.length} webhooks refused, p99 ${p99} ms`;
      const result = `${show(seconds)} s; ${webhooks}; ${memory}`;
      console.error(`  ${label}: ${result}`);
      rows.push([`${label} 100,000 events, with the dry run`, result]);
      // Or the erasure's time would include the handling of what was replayed.
      await stand.secondsToDrain();
    }
    return rows;
  });
}
