import type { Settings } from '../config/resolve.js';
import type { SourceSettings } from '../config/source.js';
import { withDeadline } from '../db/deadline.js';
import { createRouter } from '../deliveries/routing.js';
import { serveDeliveries } from '../deliveries/workload.js';
import { eventQueue } from '../events/events.js';
import { stepSaver } from '../events/steps.js';
import { EventWork, type SourceGate } from '../handlers/event-work.js';
import { sha256 } from '../plugin/crypto.js';
import { Blame } from '../queue/worker/blame.js';
import { Budget } from '../queue/worker/budget.js';
import type { Leases } from '../queue/worker/leases.js';
import { Roster } from '../queue/worker/roster.js';
import { Worker } from '../queue/worker/worker.js';
import type { Runtime } from './runtime.js';
import type { Overseer } from '../handlers/overseer.js';

/** Wires the queues of events and deliveries to this process's worker. */
export function createWorking(runtime: Runtime, leases: Leases, startedAt: Date, overseer?: Overseer) {
  const { store, settings, log, wakeups } = runtime;
  const sources = [...settings.sources.values()];
  const configured = [...sources, ...settings.destinations.values()];
  const budget = Budget.around(configured.reduce((total, { concurrency }) => total + concurrency, 0));
  const worker = new Worker({ store, leases, budget, allowsStreaks: runtime.rollout.isOver }, log);

  const roster = new Roster(store, { startedAt, configs: laneConfigsOf(settings) }, log);
  const gate: SourceGate = {
    isClosed: (source) =>
      runtime.sources.isPaused(source) || runtime.sources.isHeld(source) || roster.cedes(source),
    refresh: () => roster.refresh(),
  };
  const router = createRouter({ ...runtime, gate, overseer });

  const deps = {
    ...runtime,
    gate,
    overseer,
    route: router.route,
    saveStep: stepSaver(store),
    blame: new Blame(store, eventQueue),
  };
  const lanes = worker.serve(eventQueue, (name) => {
    const source = settings.sources.get(name);
    return source && new EventWork(deps, source);
  });
  wakeups.on('events', (source) => lanes.wake(source));
  const stoppers =
    settings.destinations.size > 0 || settings.endpoints
      ? [serveDeliveries({ ...runtime, overseer }, worker)]
      : [];

  return {
    start(): void {
      worker.start();
      const watching = roster.watch();
      stoppers.push(router.routeAhead(), () => watching.stop());
    },

    async stop(): Promise<void> {
      const rest = Promise.all(stoppers.map((stop) => stop()));
      await Promise.allSettled([worker.stop(), withDeadline(1000, rest)]);
    },
  };
}

export const laneConfigsOf = (settings: Settings) =>
  [...settings.sources.values()].map((source) => ({ lane: source.name, digest: digestOf(source, settings) }));

/** Covers what decides who gets an event. With only a handler's code changed, old and new workers share the work. */
function digestOf(
  { handlers, forward, filter, toEndpoints }: SourceSettings,
  { destinations }: Settings,
): string {
  const patterns = handlers.map(({ pattern }) => pattern).toSorted();
  const routes = forward.toSorted().map((name) => [name, destinations.get(name)!.types.toSorted()]);
  const filters = [filter, ...forward.toSorted().map((name) => destinations.get(name)!.filter)];
  const texts = filters.some(Boolean) ? [filters.map((one) => one?.text)] : [];
  const decisive = [patterns, routes, ...texts, ...(toEndpoints ? ['endpoints'] : [])];
  return sha256(JSON.stringify(decisive)).toString('hex', 0, 8);
}
