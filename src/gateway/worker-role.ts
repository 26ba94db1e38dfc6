import { withDeadline } from '../db/deadline.js';
import { despiteOutages } from '../db/outage.js';
import { namesRoutedAhead } from '../events/events.js';
import { Attendance } from '../queue/worker/attendance.js';
import { noteRoutingAhead } from '../sources/sources.js';
import { startJobs } from './jobs.js';
import type { Runtime } from './runtime.js';
import type { ThreadPlan } from './thread/handler-thread.js';
import { startJobsInThread } from './thread/supervisor.js';
import { laneConfigsOf } from './working.js';

/** Joins the roster of workers, and starts the jobs here or on `thread`. Gives the function that stops both. */
export async function startWorkerRole(
  runtime: Runtime,
  stopping: AbortSignal,
  thread: ThreadPlan | undefined,
): Promise<() => Promise<unknown>> {
  const { store, settings, log } = runtime;
  const startedAt = store.clock.now();
  const presence = { startedAt, configs: laneConfigsOf(settings) };
  const attendance = new Attendance(store, presence, settings.leaseTime, log);
  const leave = () => withDeadline(1000, attendance.leave()).catch(() => {});
  const ahead = namesRoutedAhead(settings);
  try {
    await despiteOutages(() => attendance.join(), log, stopping);
    // Not by the thread: an old process's new thread would undo what a later process noted.
    await despiteOutages(() => noteRoutingAhead(store, [...settings.sources.keys()], ahead), log, stopping);
    if (stopping.aborted) return leave;
    const stopJobs = await (thread
      ? startJobsInThread(thread, runtime, stopping, startedAt)
      : startJobs(runtime, stopping, startedAt));
    return () => Promise.all([leave(), stopJobs()]);
  } catch (error) {
    await leave();
    throw error;
  }
}
