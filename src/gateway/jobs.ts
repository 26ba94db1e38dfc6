import type { Runtime } from './runtime.js';
import { withDeadline } from '../db/deadline.js';
import { despiteOutages } from '../db/outage.js';
import { scheduleAlerts } from '../monitoring/alerts/schedule.js';
import { scheduleIndexing } from '../events/find/indexer.js';
import { scheduleReconciliation } from '../reconciliation/schedule.js';
import { scheduleRetention } from '../retention/schedule.js';
import { scheduleDeletions } from '../retention/tenants/delete.js';
import { Scheduler } from '../queue/schedules.js';
import { Leases } from '../queue/worker/leases.js';
import { createWorking } from './working.js';
import type { Overseer } from '../handlers/overseer.js';
import { scheduleRekey } from '../encryption/rekey.js';

/** Starts everything that the worker role does, waiting out an outage until `stopping`. Gives the function that stops it. */
export async function startJobs(
  runtime: Runtime,
  stopping: AbortSignal,
  startedAt: Date,
  overseer?: Overseer,
): Promise<() => Promise<void>> {
  const { store, settings, log } = runtime;
  const patiently = <Result>(step: () => Promise<Result>) => despiteOutages(step, log, stopping);
  const scheduler = await patiently(() => Scheduler.open(store, settings.leaseTime, log));
  const leases = new Leases(store, settings.leaseTime, log);
  const working = createWorking(runtime, leases, startedAt, overseer);

  let stopReconciling = async () => {};
  try {
    leases.start();
    stopReconciling = await patiently(() => scheduleReconciliation(runtime, scheduler, leases));
    await patiently(() => scheduleRetention(runtime, scheduler));
    await patiently(() => scheduleDeletions(runtime, scheduler));
    await patiently(() => scheduleIndexing(runtime, scheduler));
    await patiently(() => scheduleRekey(runtime, scheduler));
    await patiently(() => scheduleAlerts(runtime, scheduler));
    working.start();
    await scheduler.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return stop;

  async function stop(): Promise<void> {
    // They all wait on the database, which may be what is wrong.
    await Promise.allSettled([
      withDeadline(5000, scheduler.stop()),
      withDeadline(5000, stopReconciling()),
      working.stop(),
    ]);
    await withDeadline(500, leases.stop()).catch(() => {});
  }
}
