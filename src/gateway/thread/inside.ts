import type { MessagePort } from 'node:worker_threads';
import type { Environment } from '../../config/environment.js';
import type { Settings } from '../../config/resolve.js';
import { withDeadline } from '../../db/deadline.js';
import { despiteOutages } from '../../db/outage.js';
import { connect } from '../../db/store.js';
import type { Overseer } from '../../handlers/overseer.js';
import type { Logger } from '../../telemetry/logger.js';
import { followChanges } from '../following.js';
import { startJobs } from '../jobs.js';
import { createRuntime } from '../runtime.js';
import { BEAT_EVERY_MS, type Order, type Report } from './messages.js';
import { bytesOfClaim, type Pulse } from './pulse.js';

interface ThreadParts {
  settings: Settings;
  environment: Environment;
  log: Logger;
  port: MessagePort;
  pulse: Pulse;
  startedAt: Date;
}

/** The life of the handlers' thread: it does the worker role's jobs until it is told to stop. */
export async function workInThread(parts: ThreadParts): Promise<void> {
  const { settings, environment, log, port, pulse, startedAt } = parts;
  const report = (message: Report) => port.postMessage(message);
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve));
  port.on('message', ({ kind }: Order) => kind === 'stop' && stopping.abort());
  setInterval(() => pulse.beat(), BEAT_EVERY_MS);

  const store = await despiteOutages(() => connect(environment.mongodbUri!), log, stopping.signal);
  const runtime = createRuntime(settings, environment, store, log);
  const { sources, encryption, wakeups, metrics } = runtime;
  await despiteOutages(() => Promise.all([sources.refresh(), encryption.refresh()]), log, stopping.signal);
  const following = followChanges(runtime);

  const measure = async () => report({ kind: 'metrics', metrics: await metrics.registry.getMetricsAsJSON() });
  // A pause must be known before the wake-ups that follow it.
  let refreshing: Promise<unknown> = Promise.resolve();
  async function obey(order: Order): Promise<void> {
    if (order.kind === 'measure') await measure();
    if (order.kind === 'refresh') refreshing = sources.refresh().catch(() => {});
    if (order.kind !== 'wake') return;
    await refreshing;
    for (const source of order.events) wakeups.emit('events', source);
    for (const destination of order.deliveries) wakeups.emit('deliveries', destination);
  }
  port.on('message', (order: Order) => void obey(order));

  // Consumers wait on the admin API's thread.
  wakeups.on('deliveries', (destination) => {
    if (settings.destinations.get(destination)?.pull) report({ kind: 'pullable', destination });
  });

  const overseer: Overseer = {
    noteAttempt: (claim, change) => pulse.noteAttempt(claim, change),
    call: (claim, code) => pulse.call(claim, code),
    stop: (claim) => report({ kind: 'stuck', claim: Uint8Array.from(bytesOfClaim(claim)) }),
  };
  const stopJobs = await startJobs(runtime, stopping.signal, startedAt, overseer);
  report({ kind: 'ready' });
  await stopped;
  await stopJobs();
  await measure();
  await withDeadline(500, following.stop()).catch(() => {});
  await withDeadline(500, store.close()).catch(() => {});
}
