import { setTimeout as sleep } from 'node:timers/promises';
import type { NoteErased } from '../../access/audit.js';
import { inHalves, type BulkOptions } from '../../queue/actions/bulk.js';
import { planning } from '../../queue/actions/plans.js';
import type { RejectsDeps } from '../../rejects/dependencies.js';
import { scopeOf } from '../../sources/scope.js';
import {
  countDeliveriesOf,
  eraseEvents,
  eventsOf,
  eventsWithIds,
  externalIdsAmong,
  type Subject,
  type SubjectEvent,
} from './queries.js';
import { deleteSharedFetches } from '../../provider-api/shared-fetches.js';
import { finishErasures } from './remains.js';
import { recordErasure } from './late.js';
import { refuseSharedResource, withTenantsAccount } from './tenants.js';
import { eraseBatches, eraseRejects } from './requests.js';

const WAIT_FOR_HANDLERS_MS = 5000;

export interface ErasureOptions extends BulkOptions {
  noteErased: NoteErased;
}

/** Removes what is stored about the subject, but for the keys that block duplicates. Safe to repeat. */
export async function erase(deps: RejectsDeps, subject: Subject, options: ErasureOptions) {
  const { store } = deps;
  store.sealer.refuseIfLocked();
  const { dryRun, progress, noteErased } = options;
  const { draft, plan } = await planning(store, ['erase', subject], options);
  if (!plan) await refuseSharedResource(deps, subject);
  const inRequests = await withTenantsAccount(deps, subject);
  const result = { matched: 0, unhandled: 0, erased: 0, deliveries: 0 };
  let running: SubjectEvent[] = [];
  const eraseAtRest = async (batch: SubjectEvent[]) => {
    const done = await inHalves(batch, (half) => eraseEvents(store, half));
    for (const { deliveries, erased } of done) {
      result.deliveries += deliveries;
      result.erased += erased;
    }
    progress(result.erased);
    return done.flatMap((half) => half.running);
  };

  async function* subjectEvents() {
    if (!plan) return yield* eventsOf(deps, subject);
    // Not struck off, so that sending the plan again reaches those that a handler still had.
    for await (const ids of plan.read('events')) yield await eventsWithIds(store, ids);
  }

  if (!dryRun) await finishErasures(store);
  // Before anything is looked for, so that what a spool gives meanwhile is met by one or the other.
  if (!dryRun) await recordErasure(deps, inRequests, plan?.id);
  // Rejects first, so that what a recovery stores meanwhile is met below.
  const sought = { ...inRequests, externalIds: subject.ids && (await externalIdsAmong(deps, subject)) };
  const rejects = await eraseRejects(deps, sought, { draft, plan }, noteErased);
  const batches = await eraseBatches(deps, sought, { draft, plan });
  for await (const batch of subjectEvents()) {
    const ids = batch.map(({ _id }) => _id);
    result.matched += batch.filter(hasContent).length;
    result.unhandled += batch.filter(({ state }) => state === 'pending' || state === 'failed').length;
    await draft?.add('events', ids);
    if (!dryRun) await noteErased({ keys: batch.map(keyOf) });
    if (dryRun) result.deliveries += await countDeliveriesOf(store, ids);
    else running.push(...(await eraseAtRest(batch)));
  }
  for (
    const deadline = performance.now() + WAIT_FOR_HANDLERS_MS;
    running.length > 0 && performance.now() < deadline;
  ) {
    await sleep(100);
    running = await eraseAtRest(running);
  }
  // After the handlers have let go, since one could still have added to these.
  if (!dryRun) await deleteSharedFetches(store, subject);
  return { ...result, ...rejects, batches, running: running.length, plan: await draft?.save({}) };
}

const keyOf = (event: SubjectEvent) => ({ ...scopeOf(event), externalId: event.externalId });

/** An erasure that was cut short can have left the bodies stored apart. */
function hasContent({ erasedAt, bodyIds = [] }: SubjectEvent): boolean {
  return !erasedAt || bodyIds.length > 0;
}
