// What the handlers' thread of `hookkeep start` and `dev` runs. It loads the config for itself.
import { parentPort, workerData } from 'node:worker_threads';
import { workInThread } from '../gateway/thread/inside.js';
import type { Report, ThreadData } from '../gateway/thread/messages.js';
import { Pulse } from '../gateway/thread/pulse.js';
import { messageOf } from '../plugin/errors.js';
import { createLogger, logUnhandledRejections } from '../telemetry/logger.js';
import { scrub } from '../telemetry/scrub.js';
import { exportTraces } from './export-traces.js';
import { checkSetup, importConfig } from './project.js';

/** Longer than it takes for what was running to be reclaimed, and to run again. */
const SEEK_CULPRIT_MS = 600_000;

const { configPath, readable, pulse: memory, startedAt, seeksCulprit } = workerData as ThreadData;
const port = parentPort!;

const config = await importConfig(configPath).catch((error: unknown) => {
  const remedy = 'If it cannot be loaded a second time, or in a worker thread, pass --same-thread.';
  throw new Error(scrub(`The handlers' thread could not start. ${messageOf(error)}\n${remedy}`));
});
const { environment, settings } = checkSetup(config);
const destination = { write: (line: string) => port.postMessage({ kind: 'log', line } satisfies Report) };
const log = createLogger({ level: environment.logLevel, readable, destination });
logUnhandledRejections(log);
const flushTraces = await exportTraces(log);

const pulse = new Pulse(memory);
if (seeksCulprit) pulse.followPromises(SEEK_CULPRIT_MS + settings.leaseTime);
await workInThread({ settings, environment, log, port, pulse, startedAt });
await flushTraces();
// This ends the thread alone, whatever the handlers have left open.
process.exit();
