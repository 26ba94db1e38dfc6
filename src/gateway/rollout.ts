// The time during which workers of format 1 run beside this release's. docs/architecture.md says what they would get wrong.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/resolve.js';
import type { Store } from '../db/store.js';
import { liftFences, raiseFences } from '../sources/fences.js';
import type { Logger } from '../telemetry/logger.js';
import { OperatorError } from '../telemetry/operator-error.js';
import { repeat } from '../telemetry/repeat.js';
import { dropIndex } from './migrate.js';

const LOOK_EVERY_MS = 1000;

/** Format 1's workers read the pauses twice a second. */
const FENCE_HOLDS_AFTER_MS = 1500;

/** One that has been silent for two leases, and at least this long, is gone. */
const LEAST_SILENCE_MS = 10_000;
const DEFAULT_LEASE_MS = 20_000;

/** Each of them has a job of its own, which it touches four times a lease, and deletes when it is stopped. */
const THEIR_JOBS = { name: { $gte: 'work:', $lt: 'work;' } };

const silenceFor = (leaseMs: number) => Math.max(2 * leaseMs, LEAST_SILENCE_MS);

/** If no worker of format 1 runs, removes all that was kept for them, and gives true. */
export async function endRolloutIfOver(store: Store, leaseMs = DEFAULT_LEASE_MS): Promise<boolean> {
  const jobs = store.collection('jobs');
  const lately = { $gt: store.clock.ago(silenceFor(leaseMs)) };
  if (await jobs.findOne({ ...THEIR_JOBS, $or: [{ lockedAt: lately }, { nextRunAt: lately }] })) return false;
  // It allows an id once in a source, whatever the tenant. `external_key` has taken its place.
  await dropIndex(store.collection('events'), 'external_id');
  await liftFences(store);
  await jobs.deleteMany(THEIR_JOBS);
  return true;
}

/** The sources whose events they would get wrong. One `holds` if they would also send its deliveries wrongly. */
function fencesFor({ sources, destinations }: Settings) {
  return [...sources.values()].flatMap((source) => {
    const { name, filter, toEndpoints, forward } = source;
    const tenants = source.provider && source.tenants;
    const targets = forward.map((destination) => destinations.get(destination)!);
    const holds = targets.some(
      ({ pull, transform, headers = {}, rateLimit, retryClientErrors }) =>
        tenants || pull || transform || rateLimit || retryClientErrors || Object.keys(headers).length > 0,
    );
    const isNew = holds || tenants || filter || toEndpoints || targets.some((target) => target.filter);
    return isNew ? [{ name, holds }] : [];
  });
}

export function createRollout({ store, settings, log }: { store: Store; settings: Settings; log: Logger }) {
  const fences = fencesFor(settings);
  let isUnderWay = false;
  let isOver = false;

  return {
    /** Resolves once no worker of format 1 would take what this process stores. */
    async begin(): Promise<void> {
      isUnderWay = !(await endRolloutIfOver(store, settings.leaseTime));
      if (!isUnderWay) return;
      const raisedAt = await raiseFences(store, fences);
      const named = (holds: boolean) => fences.flatMap((fence) => (fence.holds === holds ? fence.name : []));
      log.warn(
        { takenOver: named(false), held: named(true) },
        'workers of 0.1.0 are running. Until they are gone, they are kept off the sources that use newer options, ' +
          'events of the held sources are stored and wait, and publishing for a tenant is refused',
      );
      await sleep(Math.max(0, FENCE_HOLDS_AFTER_MS - store.clock.since(raisedAt)));
    },

    /** It makes no query unless a rollout is under way. */
    watch() {
      let lookedAt = performance.now();
      let inContactSince = -Infinity;
      return repeat('look for workers of 0.1.0', LOOK_EVERY_MS, log, async () => {
        if (!isUnderWay) return;
        await raiseFences(store, fences);
        await store.serverTime();
        // After an outage they all look silent, so they get a lease to report in.
        const now = performance.now();
        if (now - lookedAt > silenceFor(settings.leaseTime) / 2) inContactSince = now;
        lookedAt = now;
        if (now - inContactSince < settings.leaseTime) return;
        isUnderWay = !(await endRolloutIfOver(store, settings.leaseTime));
        if (!isUnderWay) log.info('the workers of 0.1.0 are gone, and nothing is held back any more');
      });
    },

    /** For any thread: it asks the database, until the answer is yes. */
    isOver: async () => (isOver ||= !(await store.collection('events').indexExists('external_id'))),

    /** An outbox needs no option for tenants, and so has no fence. */
    refuseTenants: (): void => {
      if (!isUnderWay) return;
      throw new OperatorError(
        'unavailable',
        'An event cannot have a tenant while a worker of 0.1.0 runs, which would ignore it. Publish it again once they are gone.',
      );
    },
  };
}
