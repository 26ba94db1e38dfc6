import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { readEnvironment } from '../../src/config/environment.js';
import { resolveConfig } from '../../src/config/resolve.js';
import { assembleGateway } from '../../src/gateway/gateway.js';
import { serve } from '../../src/intake/server.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { clientsFor } from './clients.js';
import { emptyDatabase } from './databases.js';
import { GATEWAY_ENV } from './spawn.js';

export { emptyDatabase, freshDatabase, openDatabase } from './databases.js';
export { SECRET, sendSigned, signedHeaders } from './signing.js';
export { ADMIN_TOKEN, READ_TOKEN } from './spawn.js';

/** A gateway in this process, on real ports. It stops when the test ends. Give `uri` to share a database. */
export async function startGateway(
  config,
  { uri = emptyDatabase(), role = 'all', env, waitToConnectMs } = {},
) {
  const HOOKKEEP_DATA_DIR = join(inject('scratch'), `data-${randomUUID()}`);
  const environment = readEnvironment({ ...GATEWAY_ENV, HOOKKEEP_DATA_DIR, ...env });
  const settings = resolveConfig(config, environment);
  const logs = [];
  const log = createLogger({ destination: { write: (line) => logs.push(JSON.parse(line)) } });
  const gateway = await assembleGateway({ settings, environment, database: uri, log, role, waitToConnectMs });
  const listeners = await Promise.all(
    [gateway.router, gateway.adminRouter].map((app) => serve(app, { host: '127.0.0.1', port: 0 }, log)),
  );
  let closed;
  const close = () => (closed ??= Promise.all(listeners.map((listener) => listener.close())));
  const stop = () => Promise.all([close(), gateway.drain()]).then(gateway.stop);
  // With the test over, no request is on its way, so the listeners' grace is not waited for.
  onTestFinished(() => (void close(), gateway.stop()));
  await gateway.start();

  const [url, adminUrl] = listeners.map(({ port }) => `http://127.0.0.1:${port}`);
  return { ...clientsFor({ url, adminUrl }, uri), gateway, runtime: gateway.runtime, logs, stop };
}
