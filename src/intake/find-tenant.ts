import type { WebhookSource } from '../config/source.js';
import { withDeadline } from '../db/deadline.js';
import type { IntakeDeps } from './dependencies.js';
import type { Exchange } from './exchange.js';

/** It leaves time to keep the request and answer 503. */
const FIND_WITHIN_MS = 2000;

/** `unreachable`: the database did not say. */
export type Missing = 'unknown' | 'unreachable';

type Finders = Pick<IntakeDeps, 'tenants' | 'spooling'>;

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
  return lookUp(deps, exchange, source, tenant).then((found) =>
    typeof found === 'string' ? found : void (exchange.source = found),
  );
}

/** In the database, or while that does not answer, in the spool's copy. */
async function lookUp(
  { tenants, spooling: { spool } }: Finders,
  exchange: Exchange,
  source: WebhookSource,
  tenant: string,
) {
  async function recall() {
    const recalled = await spool?.recallTenant(source, tenant);
    exchange.isRecalled = recalled !== undefined;
    return recalled;
  }
  const recalled = spool && spool.cover.database !== 'up' && (await recall());
  if (recalled) return recalled;
  try {
    return (await withDeadline(FIND_WITHIN_MS, tenants.readSource(source, tenant))) ?? 'unknown';
  } catch {
    return (await recall()) ?? 'unreachable';
  }
}

/** For a refusal under a tenant: whether another process has just changed it. If so the exchange has the change. */
export async function findTenantAgain(
  { tenants, spooling: { spool } }: Finders,
  exchange: Exchange,
  isFresh: boolean,
): Promise<'changed' | 'same' | 'unreachable'> {
  if (exchange.isRecalled || (spool && spool.cover.database !== 'up')) return 'unreachable';
  if (isFresh) return 'same';
  const connection = exchange.source!.connection!;
  const reading = tenants.readSourceAgain(exchange.name, connection.tenant);
  const found = await withDeadline(FIND_WITHIN_MS, reading).catch(() => 'unreachable' as const);
  if (found === 'unreachable') return found;
  if (!found || found.connection!.updatedAt.getTime() === connection.updatedAt.getTime()) return 'same';
  exchange.source = found;
  return 'changed';
}
