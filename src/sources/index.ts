import type { Environment } from '../config/environment.js';
import type { Settings } from '../config/resolve.js';
import type { SourceSettings, WebhookSource } from '../config/source.js';
import { applyingNewest } from '../db/newest.js';
import type { Store } from '../db/store.js';
import type { Wakeups } from '../queue/wakeups.js';
import type { Logger } from '../telemetry/logger.js';
import { describeSources } from './describe.js';
import { Keyring } from './keyring.js';
import { saltedId } from './secret-ids.js';
import { addSecret, listSecrets, retireSecret } from './secrets.js';
import { readSources, setPaused, type SourceDoc } from './sources.js';
import { createTenants } from './tenants/index.js';

export type Sources = ReturnType<typeof createSources>;

/** All that is stored of the sources that verifying a request needs. Secrets in it are sealed. */
export type SourcesSnapshot = Pick<SourceDoc, '_id' | 'salt' | 'secrets' | 'retired'>[];

/** The live registry: the configured sources, with the secrets and pauses that operators have stored. */
export function createSources(given: {
  store: Store;
  settings: Settings;
  environment: Environment;
  wakeups: Wakeups;
  log: Logger;
}) {
  const { store, settings, environment, wakeups, log } = given;
  const keyring = new Keyring(environment.encryptionKeys, store.clock, log);
  const tenants = createTenants({ store, settings, environment });
  const paused = new Set<string>();
  let held = new Set<string>();
  let routedAhead = new Set<string>();
  const idOwnersChangedAt = new Map<string, Date | undefined>();
  let snapshot: SourcesSnapshot = [];
  const refreshSources = applyingNewest(() => readSources(store), takeUp);
  const deps = { store, settings, environment, keyring, refresh };

  async function refresh(): Promise<void> {
    await Promise.all([refreshSources(), tenants.refresh()]);
  }

  function takeUp(docs: SourceDoc[]): void {
    snapshot = docs.map(({ _id, salt, secrets, retired }) => ({ _id, salt, secrets, retired }));
    held = new Set(docs.flatMap(({ _id, fence }) => (fence?.holds ? _id : [])));
    routedAhead = new Set(docs.flatMap(({ _id, routesAhead }) => (routesAhead ? _id : [])));
    for (const doc of docs) {
      const source = settings.sources.get(doc._id);
      if (source?.provider) keyring.update(source, doc);
      idOwnersChangedAt.set(doc._id, doc.idOwnersChangedAt);
      if (doc.paused) paused.add(doc._id);
      else paused.delete(doc._id);
    }
  }

  return {
    keyring,
    tenants,
    /** Takes up the pauses, secrets and changes to tenants that operators have stored. */
    refresh,
    snapshot: () => snapshot,

    /** In place of the first `refresh`, while the database is down. */
    restore(saved: SourcesSnapshot): void {
      for (const doc of saved) {
        const source = settings.sources.get(doc._id);
        if (!source?.provider) continue;
        if (doc.salt) for (const secret of source.secrets) secret.id = saltedId(doc.salt, secret.value);
        keyring.update(source, doc);
      }
    },

    describe: () => describeSources(deps),
    /** Whether it may still hold ids from before `tenants: true` was turned on or off. */
    hasFormerOwners: (name: string): boolean => {
      const changedAt = idOwnersChangedAt.get(name);
      return changedAt !== undefined && store.clock.since(changedAt) < settings.retention.keys;
    },
    /** A pause holds whether or not this process's config has the source. */
    allPaused: () => [...paused],
    isPaused: (name: string) => paused.has(name),
    /** Its events wait until the workers of format 1 are gone. */
    isHeld: (name: string) => held.has(name),
    /** By the workers, whose config can be newer than this process's. */
    isRoutedAhead: (name: string) => routedAhead.has(name),

    /** This process follows at once, and the others within a second. Handlers that are running finish. */
    async setPaused(name: string, isPaused: boolean): Promise<void> {
      await setPaused(store, name, isPaused);
      await refresh();
      wakeups.emit('pauses');
      wakeups.emit('events', name);
    },

    listSecrets: (source: SourceSettings) => listSecrets(deps, source),
    addSecret: (source: WebhookSource, value: string, expiresAt?: Date) =>
      addSecret(deps, source, value, expiresAt),
    retireSecret: (source: WebhookSource, id: string) => retireSecret(deps, source, id),
  };
}
