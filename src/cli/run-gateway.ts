import type { Express } from 'express';
import { setFlagsFromString } from 'node:v8';
import { configuredTokens } from '../admin/kit/auth.js';
import { readEnvironment } from '../config/environment.js';
import { ConfigError } from '../config/mistakes.js';
import type { Settings } from '../config/resolve.js';
import { assembleGateway, type GatewayParts } from '../gateway/gateway.js';
import { timeoutsOfUserCode } from '../gateway/thread/supervisor.js';
import { serve, type Listener } from '../intake/server.js';
import { createLogger, logUnhandledRejections, type Logger } from '../telemetry/logger.js';
import { superviseEmbedded } from '../local-db/supervised.js';
import { localUrl, useGeneratedSecrets, writeGatewayNote, type GatewayNote } from './data-folder.js';
import { treatOutputAsLog } from './exit.js';
import { checkSetup } from './project.js';
import { exportTraces } from './export-traces.js';

/** A database may be restarting. One that is never reached is more likely a wrong URI. */
const WAIT_TO_CONNECT_MS = 30_000;

const V8_FLAGS = [
  // Left alone, each thread's heap grows to four times what is live before it is collected.
  '--heap-growing-percent=60',
  // What waits for the database looks long-lived. V8 would make it old, and so keep each request until a full collection.
  '--no-allocation-site-pretenuring',
];

interface RunOptions {
  configPath: string;
  config: unknown;
  role?: GatewayParts['role'];
  embedded?: boolean | undefined;
  readable?: boolean;
  takesCopies?: boolean;
  sameThread?: boolean | undefined;
  onListening?: (note: GatewayNote, settings: Settings) => void;
}

/** Runs a gateway until SIGTERM or SIGINT, then drains it. */
export async function runGateway(options: RunOptions): Promise<void> {
  let { environment, settings } = checkSetup(options.config);
  if (!options.embedded && !environment.mongodbUri) {
    throw new ConfigError(
      'Set MONGODB_URI, or pass --embedded to keep the data in a folder on this machine.',
    );
  }
  if (options.embedded && environment.mongodbUri) {
    throw new ConfigError(
      'Both MONGODB_URI and --embedded are given. Drop one, so that it is plain where events go.',
    );
  }
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  treatOutputAsLog();
  const log = createLogger({ level: environment.logLevel, readable: options.readable });
  logUnhandledRejections(log);
  const flushTraces = await exportTraces(log);
  const embedded = options.embedded
    ? await superviseEmbedded(environment.dataDir, (why) => log.error(why))
    : undefined;
  // Not sooner: Ctrl-C must be able to end a long download.
  const signalled = untilSignalled();
  try {
    if (embedded) {
      useGeneratedSecrets(environment.dataDir);
      environment = readEnvironment();
    }
    const database = embedded?.uri ?? environment.mongodbUri!;
    const parts = {
      settings,
      environment,
      database,
      log,
      role: options.role,
      takesCopies: options.takesCopies,
      thread: planThread(options, settings, database),
      waitToConnectMs: WAIT_TO_CONNECT_MS,
    };
    await serveUntil(signalled, parts, options);
  } finally {
    await Promise.all([flushTraces(), embedded?.stop()]);
  }
}

/** A thread is of use only where there is code of the user's to keep away from intake. */
function planThread({ configPath, readable, sameThread }: RunOptions, settings: Settings, database: string) {
  if (sameThread || timeoutsOfUserCode(settings).length === 0) return undefined;
  return { entry: new URL('thread-main.js', import.meta.url), configPath, readable, database };
}

async function serveUntil(ended: Promise<void>, parts: GatewayParts, options: RunOptions): Promise<void> {
  const { environment, settings, log, role = 'all' } = parts;
  const { host, adminHost } = environment;
  // Each step of the start may be waiting for the database, and is safe to cut short.
  const gateway = await Promise.race([assembleGateway(parts), ended]);
  if (!gateway) return;
  const listeners: Listener[] = [];
  try {
    listeners.push(await listen(gateway.router, host, environment.port, '', log));
    if (configuredTokens(parts).length > 0) {
      listeners.push(
        await listen(gateway.adminRouter, adminHost, environment.adminPort, 'HOOKKEEP_ADMIN_', log),
      );
    }
    if (!(await Promise.race([gateway.start().then(() => true), ended]))) return;

    const [port, adminPort] = listeners.map((listener) => listener.port) as [number, number?];
    const adminUrl = adminPort === undefined ? undefined : localUrl(adminHost, adminPort);
    const note = { url: localUrl(host, port), adminUrl, config: options.configPath };
    if (role !== 'worker') writeGatewayNote(environment.dataDir, note);
    log.info({ role, port, adminPort }, 'listening');
    options.onListening?.(note, settings);
    await ended;
    log.info('stopping');
  } finally {
    // Requests and handlers drain side by side; both need the database until they are done.
    await Promise.all([...listeners.map((listener) => listener.close()), gateway.drain()]);
    await gateway.stop();
  }
}

async function listen(
  app: Express,
  host: string,
  port: number,
  variablePrefix: string,
  log: Logger,
): Promise<Listener> {
  return serve(app, { host, port }, log).catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'the port is in use' : error.message;
    const variable = variablePrefix + (['EADDRINUSE', 'EACCES'].includes(error.code!) ? 'PORT' : 'HOST');
    throw new Error(`Could not listen on ${host}:${port}: ${why}. Set ${variable} to another.`, {
      cause: error,
    });
  });
}

/** Later signals are ignored: npm and terminals often deliver the same one twice, and draining is bounded. */
export function untilSignalled(): Promise<void> {
  return new Promise((resolve) => {
    process.on('SIGTERM', () => resolve()).on('SIGINT', () => resolve());
    // `hookkeep dev` stops its child by hanging up, which can come before this listens.
    process.on('disconnect', resolve);
    if (process.send && !process.connected) resolve();
  });
}
