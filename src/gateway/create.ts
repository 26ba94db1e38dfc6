import type { MongoClient } from 'mongodb';
import type { Config } from '../config/config.js';
import { readEnvironment } from '../config/environment.js';
import { ConfigError } from '../config/mistakes.js';
import { resolveConfig } from '../config/resolve.js';
import { createLogger } from '../telemetry/logger.js';
import type { Gateway } from './gateway.js';

interface GatewayOptions {
  /** The application's own client, in place of a connection to `MONGODB_URI`. */
  client?: MongoClient;
}

/** A gateway for use inside an application. */
export async function createGateway(config: Config, { client }: GatewayOptions = {}): Promise<Gateway> {
  const environment = readEnvironment();
  const settings = resolveConfig(config, environment);
  const database = client ?? environment.mongodbUri;
  if (!database)
    throw new ConfigError('Set MONGODB_URI, or pass a MongoClient: createGateway(config, { client }).');
  const log = createLogger({ level: environment.logLevel });
  // Every config imports this file, and most that load a config need neither Express nor the admin API.
  const { assembleGateway } = await import('./gateway.js');
  const assembled = await assembleGateway({ settings, environment, database, log, mounted: true });
  const { runtime: _runtime, drain: _drain, ...gateway } = assembled;
  return gateway;
}
