import type { Request, Response } from 'express';
import { ipKeyGenerator } from 'express-rate-limit';
import type { WebhookSource } from '../config/source.js';
import { addressOf } from './address.js';
import type { HookPath } from './hook-path.js';
import type { IntakeDeps } from './dependencies.js';

/** One request to `/hooks/<name>`, and what is known of it before its body is read. */
export interface Exchange extends HookPath {
  request: Request;
  response: Response;
  /** Undefined for a name that has no public URL. Once a tenant is found, the source as that tenant sees it. */
  source: WebhookSource | undefined;
  /** The source's name where it is configured, else empty. Safe as a metric label. */
  label: string;
  address: string;
  /** The address, or for IPv6 its network. */
  sender: string;
  receivedAt: Date;
  /** Set once the request is in the spool, so that it is kept even if the answer is 503. */
  isSpooled?: boolean;
  /** Where its tenant was found, if not in the cache. */
  tenantFrom?: 'database' | 'copy';
}

/** What limits count by. A provider sends for all tenants from one address, so each known tenant counts apart. */
export function limitedAs({ sender, source }: Exchange): string {
  return source?.connection ? `${sender} ${source.connection.tenant}` : sender;
}

export function openExchange(
  { store, settings }: IntakeDeps,
  request: Request,
  response: Response,
  { name, tenant, meant }: HookPath,
): Exchange {
  const configured = settings.sources.get(name);
  const source = configured?.provider ? configured : undefined;
  const address = addressOf(request);
  const sender = address.includes(':') ? ipKeyGenerator(address) : address;
  return {
    request,
    response,
    name,
    tenant,
    meant,
    source,
    label: source?.name ?? '',
    address,
    sender,
    receivedAt: store.clock.now(),
  };
}
