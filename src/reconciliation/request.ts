import type { ObjectId } from 'mongodb';
import { planReconciliation } from '../config/reconcile.js';
import type { SourceSettings, WebhookSource } from '../config/source.js';
import { findRun, isResumable, markResumed, queueRun, type RunDoc, type RunRequest } from './runs.js';
import { beginningOf } from './window.js';
import { found, OperatorError } from '../telemetry/operator-error.js';
import type { Store } from '../db/store.js';
import type { ReconciliationDeps } from './dependencies.js';
import { planFor } from './tenants/coverage.js';

export type RequestDeps = Pick<ReconciliationDeps, 'store' | 'settings' | 'tenants'>;

/** Queues a run for a worker to pick up, after any that the source or the tenant already has. */
export async function requestReconciliation(
  deps: RequestDeps,
  source: SourceSettings,
  { tenant, since, until, dryRun }: Pick<RunRequest, 'tenant' | 'since' | 'until' | 'dryRun'>,
): Promise<ObjectId> {
  return (await queueManualRun(deps, source, { tenant, since, until, dryRun }))!;
}

async function queueManualRun(
  deps: RequestDeps,
  source: SourceSettings,
  request: Omit<RunRequest, 'source' | 'trigger'>,
): Promise<ObjectId | null> {
  const { store, settings } = deps;
  const { tenant, since, until } = request;
  const plan = planReconciliation(source, settings.destinations);
  if (typeof plan === 'string')
    throw new OperatorError('conflict', `"${source.name}" cannot be reconciled: ${plan}.`);
  if (tenant !== undefined && !(source.provider && source.tenants))
    throw new OperatorError('bad_request', `tenant: "${source.name}" takes no tenants`);
  const own = await planFor(deps, plan, { source: source.name, tenant });
  if (typeof own === 'string') {
    const isConnected = await deps.tenants.sourceFor({ source: source.name, tenant });
    throw new OperatorError(
      isConnected ? 'conflict' : 'not_found',
      `"${tenant}" cannot be reconciled: ${own}.`,
    );
  }
  if (since && since > store.clock.now()) throw new OperatorError('bad_request', 'since: is in the future');
  if (since && until && since > until) throw new OperatorError('bad_request', 'since: is later than until');
  if (until && !since) await refuseIfBeforeStart(store, own.source, until);
  return queueRun(store, { source: source.name, trigger: 'manual', ...request });
}

/** With no `since`, a window begins at the source's first start or the tenant's connection, so this one would be empty. */
async function refuseIfBeforeStart(store: Store, source: WebhookSource, until: Date): Promise<void> {
  const start = await beginningOf(store, source);
  if (until < start)
    throw new OperatorError(
      'bad_request',
      `since: is needed to reach before ${source.connection ? "the tenant's connection" : "the source's first start"}, at ${start.toISOString()}`,
    );
}

/** Queues a run over the same window, which goes on at the page where that one failed. */
export async function resumeReconciliation(deps: RequestDeps, id: ObjectId): Promise<ObjectId> {
  const run = found(await findRun(deps.store, id), 'such reconciliation');
  const { tenant, since, until, resumes = id, followedBy } = run;
  if (followedBy) throw takenOverBy(followedBy);
  if (!isResumable(run)) {
    const why = 'Only an incomplete run with times of its own can be resumed, and no dry run.';
    throw new OperatorError('conflict', why);
  }
  const source = found(deps.settings.sources.get(run.source), 'such source in the config');
  // In this order, a crash in between leaves no run that is marked as resumed and was not.
  const queued = await queueManualRun(deps, source, { tenant, since, until, resumes, follows: id });
  const follower = await markResumed(deps.store, id);
  if (!queued) throw takenOverBy(follower);
  return queued;
}

/** Those whose source, and tenant, can still be reconciled. */
export async function stillReconciled(deps: RequestDeps, runs: RunDoc[]): Promise<RunDoc[]> {
  const { sources, destinations } = deps.settings;
  const kept = await Promise.all(
    runs.map(async (run) => {
      const source = sources.get(run.source);
      const plan = source && planReconciliation(source, destinations);
      return typeof plan === 'object' && typeof (await planFor(deps, plan, run)) === 'object' ? run : [];
    }),
  );
  return kept.flat();
}

function takenOverBy(id: ObjectId): OperatorError {
  return new OperatorError('conflict', `The run ${id.toHexString()} has taken its window over.`);
}
