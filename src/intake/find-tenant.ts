import type { WebhookSource } from '../config/source.js';
import { withDeadline } from '../db/deadline.js';
import type { IntakeDeps } from './dependencies.js';
import type { Exchange } from './exchange.js';

/** It leaves time to keep the request and answer 503. */
const FIND_WITHIN_MS = 2000;

/** `unreachable`: the database did not say. */
export type Missing = 'unknown' | 'unreachable';

type Finders = Pick<IntakeDeps, 'tenants' | 'spooling'>;
type Found = Pick<Exchange, 'source' | 'tenantFrom'>;

const isKnownDown = ({ spooling: { spool } }: Finders) => spool && spool.cover.database !== 'up';

/**
 * Under `tenants: true`, puts the tenant's own view of the source in the exchange.
 * It gives no promise where it need not ask, and none that rejects.
 */
export function findTenant(deps: Finders, exchange: Exchange): Promise<Missing | undefined> | undefined {
  const { source, tenant } = exchange;
  if (source?.tenants !== true) return undefined;
  if (tenant === undefined) return Promise.resolve('unknown');
  exchange.source = deps.tenants.cachedSource(source, tenant) ?? source;
  if (exchange.source !== source) return undefined;
  return lookUp(deps, source, tenant).then((found) =>
    typeof found === 'string' ? found : void Object.assign(exchange, found),
  );
}

/** In the database, or while that does not answer, in the spool's copy. */
async function lookUp(deps: Finders, source: WebhookSource, tenant: string): Promise<Found | Missing> {
  async function recall(): Promise<Found | undefined> {
    const copied = await deps.spooling.spool?.recallTenant(source, tenant);
    return copied && { source: copied, tenantFrom: 'copy' };
  }
  const recalled = isKnownDown(deps) && (await recall());
  if (recalled) return recalled;
  try {
    const stored = await withDeadline(FIND_WITHIN_MS, deps.tenants.readSource(source, tenant));
    return stored ? { source: stored, tenantFrom: 'database' } : 'unknown';
  } catch {
    return (await recall()) ?? 'unreachable';
  }
}

/** Whether the secrets that a request was judged by are the latest. `unsure`: the database did not say. */
export type Freshness = 'current' | 'unsure';

/** For a refusal. If another process has just changed its tenant, the exchange now has the change. */
export async function checkSecrets(deps: Finders, exchange: Exchange): Promise<Freshness | 'changed'> {
  if (exchange.tenantFrom === 'copy' || isKnownDown(deps)) return 'unsure';
  const { connection } = exchange.source!;
  if (!connection || exchange.tenantFrom === 'database') return 'current';
  const reading = deps.tenants.readSourceAgain(exchange.name, connection.tenant);
  const found = await withDeadline(FIND_WITHIN_MS, reading).catch(() => 'unsure' as const);
  if (found === 'unsure') return found;
  if (!found || found.connection!.updatedAt.getTime() === connection.updatedAt.getTime()) return 'current';
  exchange.source = found;
  exchange.tenantFrom = 'database';
  return 'changed';
}
