import { parse } from 'node:querystring';
import { headerIn } from '../../requests/headers.js';
import { loadOwnBytes } from '../../events/ingest/load-event.js';
import { queryFields } from '../../requests/query.js';
import type { RefetchResult, WebhookEvent } from '../../plugin/handler.js';
import type { Provider } from '../../plugin/provider.js';
import type { EventDoc } from '../../events/events.js';
import type { Store } from '../../db/store.js';
import type { Content } from './transform.js';

/** What a destination is sent, before it is signed. */
export interface Message {
  headers: Record<string, string>;
  body: Buffer;
}

export const JSON_TYPE = 'application/json';

/** nginx, Apache and others refuse the whole request for a header of 8 KB. */
const LONGEST_QUERY_HEADER = 7000;

/** The event's own bytes. Throws `PermanentError` if they are gone. */
export async function originalMessage(
  store: Store,
  provider: Provider | undefined,
  event: EventDoc,
): Promise<Message> {
  return messageOfBytes(provider, event, await loadOwnBytes(store, event));
}

export function messageOfBytes(provider: Provider | undefined, event: EventDoc, body: Buffer): Message {
  const headers: Message['headers'] = {};
  for (const name of provider?.descriptiveHeaders ?? []) {
    const value = headerIn(event.headers, name.toLowerCase());
    if (value !== undefined) headers[name.toLowerCase()] = value;
  }
  let contentType = declaredType(event) ?? undeclaredType(body);
  if (event.method === 'GET' && body.length === 0 && event.query) {
    [body, contentType] = [Buffer.from(queryText(event)), 'application/x-www-form-urlencoded'];
  }
  return { headers: Object.assign(headers, { 'content-type': contentType }, fieldHeaders(event)), body };
}

export function declaredType({ json, headers }: EventDoc): string | undefined {
  return json ? JSON_TYPE : headerIn(headers, 'content-type') || undefined;
}

function undeclaredType(body: Buffer): string {
  return /^\s*[[{]/.test(body.toString('utf8', 0, 64)) ? JSON_TYPE : 'application/octet-stream';
}

export function envelopeMessage(
  doc: EventDoc,
  event: WebhookEvent,
  refetched: RefetchResult<unknown>,
): Message {
  const { id, externalId, source, type, origin, occurredAt, receivedAt, query, payload } = event;
  const { tenant = null, account = null, resource = null, repeatOf = null } = event;
  const fields = { id, externalId, source, tenant, type, account, resource, origin, occurredAt, receivedAt };
  return {
    headers: { 'content-type': JSON_TYPE, ...fieldHeaders(doc) },
    body: Buffer.from(JSON.stringify({ ...fields, repeatOf, query, payload, refetched })),
  };
}

export function transformedMessage(doc: EventDoc, { contentType, body }: Content): Message {
  return { headers: { 'content-type': contentType, ...fieldHeaders(doc) }, body };
}

function fieldHeaders(event: EventDoc): Message['headers'] {
  const { _id, source, tenant, type, externalId, account, resource, origin, repeatOf } = event;
  const query = queryText(event);
  return {
    'hookkeep-event-id': _id.toHexString(),
    'hookkeep-source': source,
    ...(tenant !== undefined && { 'hookkeep-tenant': tenant }),
    'hookkeep-type': headerText(type),
    'hookkeep-external-id': headerText(externalId),
    ...(account !== undefined && { 'hookkeep-account': headerText(account) }),
    ...(resource !== undefined && { 'hookkeep-resource': headerText(resource) }),
    'hookkeep-origin': origin,
    ...(repeatOf && { 'hookkeep-repeat-of': repeatOf.toHexString() }),
    ...(query.length > LONGEST_QUERY_HEADER
      ? { 'hookkeep-query-omitted': 'too-long' }
      : query && { 'hookkeep-query': query }),
  };
}

/** The parameters that a handler gets, in the sender's own order and spelling. */
function queryText({ query = '' }: EventDoc): string {
  if (!query) return '';
  const fields = queryFields(query);
  const isKept = (pair: string) => Object.keys(parse(pair)).some((name) => Object.hasOwn(fields, name));
  return query
    .slice(1)
    .split('&')
    .filter(isKept)
    .join('&')
    .replace(/[^!-~]+/g, encodeURIComponent);
}

/** Percent-encodes `%` and all but visible ASCII, so that `orders/paid` reads as it is and any decoder undoes the rest. */
export function headerText(text: string): string {
  return text.replace(/[^!-$&-~]+/g, encodeURIComponent);
}
