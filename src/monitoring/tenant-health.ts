import type { Document } from 'mongodb';
import { present } from '../db/indexes.js';
import type { Store } from '../db/store.js';
import { endpoints } from '../deliveries/endpoints/endpoints.js';
import { events } from '../events/events.js';
import { readRefusedCredentials } from '../provider-api/conditions.js';
import type { QueueName } from '../queue/backlog.js';
import { readResumableOfTenants } from '../reconciliation/runs.js';
import { readIncompleteTenants } from '../reconciliation/status.js';
import { scopedKey, type Scope } from '../sources/scope.js';
import { connections } from '../sources/tenants/documents.js';
import { failedVerifications, ongoing } from '../sources/tenants/verifications.js';
import { censor } from '../telemetry/scrub.js';
import type { MonitoringDeps } from './dependencies.js';

const FAILED = { hint: 'tenant_failed' };

/** One that somebody has switched off is as they want it. */
const FAILING_ENDPOINT = {
  $or: [
    { failingSince: present, disabled: { $exists: false } },
    { 'disabled.reason': { $in: ['gone', 'failing'] } },
  ],
};

type Deps = Pick<MonitoringDeps, 'store' | 'settings'>;

/** What goes wrong between providers and the tenants that `tenant` matches. It reads nothing of those that are well. */
export async function readTroubles({ store, settings }: Deps, tenant: Document) {
  const [verifications, refusals, incomplete, resumable] = await Promise.all([
    failedVerifications(store)
      .find({ tenant, ...ongoing(store) }, { batchSize: 10_000 })
      .toArray(),
    readRefusedCredentials(store, { tenant }),
    readIncompleteTenants(store, tenant),
    readResumableOfTenants(store, tenant),
  ]);
  const ids = [...refusals, ...incomplete, ...resumable].map((trouble) => scopedKey.name(trouble));
  const connected = await connections(store)
    .find({ _id: { $in: ids } }, { projection: { updatedAt: 1 }, batchSize: 10_000 })
    .toArray();
  const changedAt = new Map(connected.map(({ _id, updatedAt }) => [_id, updatedAt.getTime()]));
  // A failure says nothing of a connection that has since been changed or removed.
  const stands = (trouble: Scope & { lastAt: Date }) =>
    trouble.lastAt.getTime() >= (changedAt.get(scopedKey.name(trouble)) ?? Infinity);
  const failedRuns = [
    ...resumable
      .filter((run) => changedAt.has(scopedKey.name(run)))
      .map((run) => ({ ...run, message: `a run waits to be resumed: ${run.message}` })),
    // Without a schedule, no later run would clear it.
    ...incomplete.filter((run) => stands(run) && settings.sources.get(run.source)?.reconcile),
  ];
  return {
    failedVerifications: verifications,
    refusedCredentials: refusals.filter(stands),
    failedReconciliations: [...new Map(failedRuns.map((run) => [scopedKey.name(run), run])).values()],
  };
}

/** Gives each of these tenants' health, in a few queries for them all. */
export async function readTenantHealth(deps: Deps, ids: string[]) {
  const tenant = { $in: ids };
  const [troubles, failedEvents, failedDeliveries, failingEndpoints] = await Promise.all([
    readTroubles(deps, tenant),
    countFailed(deps.store, 'events', tenant),
    countFailed(deps.store, 'deliveries', tenant),
    deps.settings.endpoints &&
      countByTenant(deps.store, 'endpoints', { tenant, ...FAILING_ENDPOINT }, { hint: 'tenant' }),
  ]);
  const shown = <Trouble extends { message: string }>(trouble: Trouble) => ({
    ...trouble,
    message: censor(trouble.message),
  });
  return ({ id, deletingAt }: { id: string; deletingAt?: Date | undefined }) => {
    const isOwn = (trouble: Scope) => trouble.tenant === id;
    const health = {
      failedVerifications: troubles.failedVerifications.filter(isOwn),
      refusedCredentials: troubles.refusedCredentials.filter(isOwn).map(shown),
      failedReconciliations: troubles.failedReconciliations.filter(isOwn).map(shown),
      failedEvents: failedEvents.get(id) ?? 0,
      failedDeliveries: failedDeliveries.get(id) ?? 0,
      failingEndpoints: failingEndpoints?.get(id) ?? 0,
    };
    const isFailing = Object.values(health).some(
      (found) => (Array.isArray(found) ? found.length : found) > 0,
    );
    return { state: deletingAt ? 'deleting' : isFailing ? 'failing' : 'healthy', ...health } as const;
  };
}

const countFailed = (store: Store, queue: QueueName, tenant: Document) =>
  countByTenant(store, queue, { state: 'failed', tenant }, FAILED);

async function countByTenant(
  store: Store,
  name: string,
  filter: Document,
  options: { hint: string },
): Promise<Map<string, number>> {
  const pipeline = [{ $match: filter }, { $group: { _id: '$tenant', count: { $sum: 1 } } }];
  const rows = await store.collection(name).aggregate(pipeline, options).toArray();
  return new Map(rows.map(({ _id, count }) => [_id, count]));
}

/** The ids of the tenants whose health is `failing`. */
export async function findFailingTenants(deps: Deps): Promise<string[]> {
  const failedIn = (queue: QueueName) =>
    deps.store.collection(queue).distinct('tenant', { state: 'failed', tenant: present }, FAILED);
  const [troubles, ...failed] = await Promise.all([
    readTroubles(deps, present),
    failedIn('events'),
    failedIn('deliveries'),
    deps.settings.endpoints ? endpoints(deps.store).distinct('tenant', FAILING_ENDPOINT) : [],
  ]);
  const troubled = Object.values(troubles).flatMap((all) => all.map(({ tenant }) => tenant!));
  return [...new Set<string>([...troubled, ...failed.flat()])];
}

export async function lastEventOf(store: Store, tenant: string): Promise<Date | undefined> {
  const options = { projection: { receivedAt: 1 }, sort: { _id: -1 }, hint: 'tenant' } as const;
  return (await events(store).findOne({ tenant }, options))?.receivedAt;
}
