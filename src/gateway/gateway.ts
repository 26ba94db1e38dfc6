import type { Express, RequestHandler } from 'express';
import type { MongoClient } from 'mongodb';
import { createPortalPasses, type PortalLinks } from '../access/portal-passes.js';
import { createAdminApp } from '../admin/app.js';
import type { Environment } from '../config/environment.js';
import type { Settings } from '../config/resolve.js';
import { createIntake } from '../intake/app.js';
import { toFetch, type Fetch } from '../intake/fetch.js';
import { watchSpool } from '../monitoring/alerts/check-spool.js';
import { watchAlerts } from '../monitoring/alerts/schedule.js';
import type { GatewayEndpoints } from '../deliveries/endpoints/index.js';
import type { Broadcast, Publish } from '../events/publish.js';
import { createRuntime, type Runtime } from './runtime.js';
import { withDeadline } from '../db/deadline.js';
import { createPortal } from '../portal/index.js';
import { prepare } from './prepare.js';
import { openStore } from '../db/store.js';
import { deleteTenant } from '../retention/tenants/delete.js';
import { createDirectory, type TenantDirectory } from '../sources/tenants/directory.js';
import type { Logger } from '../telemetry/logger.js';
import { OperatorError } from '../telemetry/operator-error.js';
import { repeat } from '../telemetry/repeat.js';
import type { ThreadPlan } from './thread/handler-thread.js';
import { startWorkerRole } from './worker-role.js';
import { watchArrivals } from '../events/feed/arrivals.js';
import { followChanges } from './following.js';

export interface Gateway {
  /** Serves `/hooks/<source>`, `/portal/`, `/healthz` and `/readyz`. Mount it before any body parser. */
  router: RequestHandler;
  /** Serves the admin API and the dashboard. */
  adminRouter: RequestHandler;
  /** `router` for a web `Request`, whose body must be unread. */
  fetch: Fetch;
  /** `adminRouter` for a web `Request`. */
  adminFetch: Fetch;
  /** Stores the application's own event in an `outbox()` source, within its transaction if given the session. */
  publish: Publish;
  /** As `publish`, for every tenant's endpoints. The event is stored once. */
  broadcast: Broadcast;
  /** Your customers, and what each has at each source. */
  tenants: PortalLinks & TenantDirectory;
  /** The URLs at which your customers get their events. */
  endpoints: GatewayEndpoints;
  /** Starts handling events. Without it the gateway only receives. */
  start: () => Promise<void>;
  /** Lets running handlers finish, then closes the database connection unless it was given one. */
  stop: () => Promise<void>;
}

export interface GatewayParts {
  settings: Settings;
  environment: Environment;
  database: string | MongoClient;
  log: Logger;
  /** A worker's public port has the health checks alone. */
  role?: 'all' | 'intake' | 'worker';
  /** Runs the jobs on a thread of their own, so that no handler can hold up an answer. */
  thread?: ThreadPlan | undefined;
  /** For a database that has not answered yet. Once it has, the start outlasts any outage. */
  waitToConnectMs?: number;
  /** Within an application. */
  mounted?: boolean;
  /** `hookkeep listen` may store events in it as verified. */
  takesCopies?: boolean | undefined;
}

interface AssembledGateway extends Gateway {
  router: Express;
  adminRouter: Express;
  runtime: Runtime;
  /** The first half of `stop`: the jobs end, and the routers go on answering. */
  drain: () => Promise<void>;
}

export async function assembleGateway(parts: GatewayParts): Promise<AssembledGateway> {
  const { settings, environment, log, role = 'all', mounted = false, takesCopies = false } = parts;
  const patience = parts.waitToConnectMs ? AbortSignal.timeout(parts.waitToConnectMs) : AbortSignal.abort();
  const receives = role !== 'worker';
  const store = await openStore(parts.database);
  const runtime = createRuntime(settings, environment, store, log, { receives, mounted });
  const preparation = await prepare(runtime, patience).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const { spool } = runtime.spooling;
  spool?.start();

  const portalPasses = createPortalPasses(runtime);
  const portal =
    receives && settings.portal ? createPortal({ ...runtime, portalPasses }, settings.portal) : undefined;
  if (portal && !mounted && !environment.publicUrl)
    log.warn("HOOKKEEP_PUBLIC_URL is not set, so the portal's links have no host");
  const intake = createIntake(runtime, { receives, portal: portal?.router });
  const loops = [
    followChanges(runtime),
    repeat('record traffic counts', 1000, log, () => runtime.traffic.flush()),
    ...runtime.pulling.watch(),
    runtime.rollout.watch(),
    ...(spool ? [watchSpool(runtime, spool), spool] : []),
    ...(role === 'worker' ? [watchArrivals(runtime)] : []),
    // So that alerts still fire when every worker is dead or stuck.
    ...(role === 'intake' || parts.thread ? [watchAlerts(runtime)] : []),
  ];
  let jobs: ReturnType<typeof startWorkerRole> | undefined;
  let drained: Promise<void> | undefined;
  let stopped: Promise<void> | undefined;

  const stopping = new AbortController();

  function drain(): Promise<void> {
    stopping.abort();
    runtime.pulling.close();
    preparation.stop();
    return (drained ??= Promise.resolve(jobs).then(
      async (stopJobs) => {
        await stopJobs?.();
      },
      () => {},
    ));
  }

  async function stop(): Promise<void> {
    await drain();
    intake.stop();
    portal?.stop();
    runtime.endpoints.close();
    const lastWrites = Promise.all(loops.map((loop) => loop.stop())).then(() => runtime.traffic.flush());
    await withDeadline(500, lastWrites).catch(() => {});
    await withDeadline(1000, store.close()).catch(() => {});
  }

  const oncePrepared =
    (call: Publish): Publish =>
    async (...given) => {
      if (preparation.isDone()) return call(...given);
      throw new OperatorError('unavailable', 'The database has not answered since the gateway started.');
    };
  const [publish, broadcast] = [oncePrepared(runtime.publish), oncePrepared(runtime.broadcast)];
  const adminRouter = createAdminApp({
    ...runtime,
    portalPasses,
    publish,
    broadcast,
    takesCopies,
    stopping: stopping.signal,
  });
  return {
    router: intake.app,
    adminRouter,
    fetch: toFetch(intake.app, log),
    adminFetch: toFetch(adminRouter, log),
    publish,
    broadcast,
    endpoints: runtime.endpoints.api,
    tenants: {
      ...createDirectory(runtime.tenants),
      ...portalPasses.links,
      delete: (id) => deleteTenant(runtime, id),
    },
    runtime,
    drain,
    async start() {
      if (drained) throw new Error('A stopped gateway cannot start again: create another.');
      if (role === 'intake') return;
      const work = async () =>
        void (drained || (await (jobs ??= startWorkerRole(runtime, stopping.signal, parts.thread))));
      if (preparation.isDone()) return work();
      // Whoever waits for this has a port to open, and the spool is ready for that.
      preparation.done
        .then(work)
        .catch((err: unknown) => drained ?? log.error({ err }, 'could not start handling'));
    },
    stop: () => (stopped ??= stop()),
  };
}
