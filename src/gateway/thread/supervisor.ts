import { AggregatorRegistry } from 'prom-client';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../config/resolve.js';
import { recordStoppedPart } from '../../deliveries/overseen.js';
import { recordStopped } from '../../handlers/overseer.js';
import type { Runtime } from '../runtime.js';
import { HandlerThread, type ThreadPlan } from './handler-thread.js';

/** So that a busy machine is not taken for a stuck handler. */
const LEAST_BLOCK_MS = 5000;
const RESTART_AFTER_FAILURE_MS = 5000;

/** The `timeout` of each source and destination that has code for the thread to run. */
export function timeoutsOfUserCode({ sources, destinations }: Settings): number[] {
  return [
    ...[...sources.values()].filter(({ handlers, filter }) => handlers.length > 0 || filter?.isFunction),
    ...[...destinations.values()].filter(
      ({ filter, transform, pull }) => filter?.isFunction || (transform && !pull),
    ),
  ].map(({ timeout }) => timeout);
}

/** A lease can end three quarters of its time into a block, and the handler must be gone before another takes over. */
function mayBlockMs(settings: Settings): number {
  return Math.max(
    LEAST_BLOCK_MS,
    Math.min(0.7 * settings.leaseTime, Math.max(...timeoutsOfUserCode(settings))),
  );
}

/** As `startJobs`, but on a thread of their own, which is replaced whenever it is stuck or crashes. */
export async function startJobsInThread(
  plan: ThreadPlan,
  runtime: Runtime,
  stopping: AbortSignal,
  startedAt: Date,
) {
  const { settings, log, metrics } = runtime;
  const live = new Map<HandlerThread, Promise<void>>();
  let countedByEnded: object[] = [];
  let seeksCulprit = false;

  function launch(): HandlerThread {
    const thread = new HandlerThread(
      { ...plan, startedAt, seeksCulprit },
      mayBlockMs(settings),
      runtime.pulling.wake,
    );
    live.set(thread, settle(thread));
    return thread;
  }

  async function settle(thread: HandlerThread): Promise<void> {
    // What is not recorded here runs again when its lease is out.
    for (const [claim, why] of await thread.ended)
      await (claim.part ? recordStoppedPart : recordStopped)(runtime, claim, why).catch((err) =>
        log.warn({ err }, 'could not record a stopped handler'),
      );
    countedByEnded = await AggregatorRegistry.aggregate([countedByEnded, thread.metrics]).getMetricsAsJSON();
    live.delete(thread);
  }

  async function keepOneWorking(thread: HandlerThread): Promise<void> {
    for (;;) {
      const err = await thread.retired;
      if (stopping.aborted) return;
      seeksCulprit ||= thread.hidCulprit;
      if (err) log.error({ err }, "the handlers' thread has ended, and starts again");
      await thread.ready.catch(() => sleep(RESTART_AFTER_FAILURE_MS, undefined, { ref: false }));
      if (stopping.aborted) return;
      thread = launch();
      thread.ready.catch(() => {});
    }
  }

  const stop = async () => {
    const threads = [...live];
    await Promise.all(threads.map(([thread]) => thread.stop()));
    await Promise.race([Promise.all(threads.map(([, settled]) => settled)), sleep(250)]);
  };
  stopping.addEventListener('abort', () => live.forEach((_, thread) => void thread.stop()));
  relayWakeups(runtime, () => [...live.keys()]);
  metrics.elsewhere = async () => {
    await Promise.all([...live.keys()].map((thread) => thread.measure()));
    return [countedByEnded, ...[...live.keys()].map((thread) => thread.metrics)];
  };

  const first = launch();
  await first.ready;
  void keepOneWorking(first);
  return stop;
}

/** Those of one turn of the event loop go as one message. */
function relayWakeups({ wakeups }: Runtime, threads: () => HandlerThread[]): void {
  const due = { events: new Set<string>(), deliveries: new Set<string>() };
  function send(): void {
    const order = { kind: 'wake' as const, events: [...due.events], deliveries: [...due.deliveries] };
    due.events.clear();
    due.deliveries.clear();
    for (const thread of threads()) thread.order(order);
  }
  for (const queue of ['events', 'deliveries'] as const) {
    wakeups.on(queue, (lane: string) => {
      if (due.events.size + due.deliveries.size === 0) setImmediate(send);
      due[queue].add(lane);
    });
  }
  wakeups.on('pauses', () => threads().forEach((thread) => thread.order({ kind: 'refresh' })));
}
