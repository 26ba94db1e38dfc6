import { EventEmitter } from 'node:events';
import type { Environment } from '../config/environment.js';
import type { Settings } from '../config/resolve.js';
import { Cipher } from '../db/cipher.js';
import type { Store } from '../db/store.js';
import { createPulling } from '../deliveries/pull/index.js';
import { createEndpoints } from '../deliveries/endpoints/index.js';
import { findLaterEventIds, namesRoutedAhead } from '../events/events.js';
import { Ingest } from '../events/ingest/ingest.js';
import { createPublisher } from '../events/publish.js';
import { createMonitoring } from '../monitoring/index.js';
import { createRefetcher } from '../provider-api/refetch.js';
import type { Wakeups } from '../queue/wakeups.js';
import { createRejects } from '../rejects/index.js';
import { createLateErasure } from '../retention/erasure/late.js';
import { createSources } from '../sources/index.js';
import { TrafficTally } from '../sources/traffic.js';
import { createSpooling, type SpoolUse } from '../spool/index.js';
import type { Logger } from '../telemetry/logger.js';
import { createMetrics } from '../telemetry/metrics.js';
import { createEncryption } from '../encryption/index.js';
import { createRollout } from './rollout.js';

/** One process's features. Only this folder knows them all: each feature names the few that it needs. */
export type Runtime = ReturnType<typeof createRuntime>;

export function createRuntime(
  settings: Settings,
  environment: Environment,
  store: Store,
  log: Logger,
  spoolUse: SpoolUse = { receives: false, mounted: false },
) {
  const metrics = createMetrics();
  const cipher = new Cipher(environment.encryptionKeys);
  const wakeups: Wakeups = new EventEmitter();
  const sources = createSources({ store, settings, environment, wakeups, log });
  const { keyring, tenants, isPaused } = sources;
  const routedAhead = new Set(namesRoutedAhead(settings));
  const ingest = new Ingest({
    store,
    metrics,
    sources: settings.sources,
    tenants,
    hasFormerOwners: sources.hasFormerOwners,
    nonceLifetimeMs: settings.retention.keys,
    onStored: (source) => wakeups.emit('events', source),
    routesAhead: (source) => routedAhead.has(source) || sources.isRoutedAhead(source),
  });

  const rollout = createRollout({ store, settings, log });
  const publishing = { store, settings, ingest, wakeups, tenants, refuseTenants: rollout.refuseTenants };

  const features = {
    settings,
    environment,
    store,
    cipher,
    encryption: createEncryption({ store, settings, environment, cipher, log }),
    log,
    metrics,
    wakeups,
    sources,
    keyring,
    tenants,
    isPaused,
    ingest,
    rollout,
    publish: createPublisher(publishing),
    broadcast: createPublisher(publishing, 'broadcast'),
    endpoints: createEndpoints({ store, settings, environment, tenants, wakeups, log }),
    traffic: new TrafficTally(store),
    refetch: createRefetcher({
      store,
      settings,
      tenants,
      log,
      laterEventIds: findLaterEventIds.bind(null, store),
    }),
    rejects: createRejects({ store, settings, environment, sources, keyring, ingest }),
    monitoring: createMonitoring({ store, settings, metrics, log }),
  };
  const lateErasure = createLateErasure(features);
  return {
    ...features,
    lateErasure,
    pulling: createPulling(features),
    spooling: createSpooling({ ...features, lateErasure }, spoolUse),
  };
}
