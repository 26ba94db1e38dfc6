import { gunzipSync } from 'node:zlib';
import { messageOf, PermanentError } from '../../plugin/errors.js';
import type { WebhookEvent } from '../../plugin/handler.js';
import { parseJson } from '../../plugin/json.js';
import type { Provider } from '../../plugin/provider.js';
import { loadBody } from '../../db/bodies.js';
import type { EventDoc } from '../events.js';
import { idempotencyKeyOf } from '../idempotency-key.js';
import type { Store } from '../../db/store.js';
import { headerMap } from '../../requests/headers.js';
import { wasZipped } from '../../requests/inflate.js';
import { parsePayload } from './inspect.js';
import { queryFields } from '../../requests/query.js';

/** The bytes that an event's payload is read from. Throws `PermanentError` if they are gone. */
export async function loadOwnBytes(store: Store, doc: EventDoc): Promise<Buffer> {
  if (!doc.body) throw new PermanentError("the event's body was erased");
  const bytes = await loadBody(store, 'bodies', doc.body);
  // It was inflated under the cap when it arrived.
  return !doc.json && wasZipped(doc.headers) ? gunzipSync(bytes) : bytes;
}

/** A stored event as handlers see it. Throws `PermanentError` if it cannot be read. */
export async function loadEvent(
  store: Store,
  provider: Provider | undefined,
  doc: EventDoc,
): Promise<WebhookEvent> {
  const { source, tenant, externalId, type, account, resource, occurredAt, receivedAt, origin } = doc;
  const headers = headerMap(doc.headers);
  const rawBody = await loadOwnBytes(store, doc);
  let payload: unknown;
  try {
    const request = {
      method: doc.method ?? 'POST',
      url: `/hooks/${source}${doc.query ?? ''}`,
      headers,
      body: rawBody,
    };
    payload = doc.json || !provider ? parseJson(rawBody.toString()) : parsePayload(provider, request);
  } catch (error) {
    throw new PermanentError(messageOf(error));
  }
  const id = doc._id.toHexString();
  return {
    id,
    externalId,
    idempotencyKey: idempotencyKeyOf(doc),
    source,
    tenant,
    type,
    account,
    resource,
    payload,
    rawBody,
    headers,
    query: queryFields(doc.query),
    repeatOf: doc.repeatOf?.toHexString(),
    occurredAt,
    receivedAt,
    origin,
  };
}
