import type { ObjectId } from 'mongodb';
import type { EndpointSettings } from '../../config/endpoints.js';
import { findPage, type Paging } from '../../db/scan.js';
import { whyIgnored } from '../../queue/actions/dismissal.js';
import { replayMany, replayOne, type ReplayOptions } from '../../queue/actions/replay.js';
import { shownFields } from '../../requests/shown/fields.js';
import {
  pageWithTenantSecrets,
  withTenantSecrets,
  type WithTenantSecrets,
} from '../../requests/shown/tenant-secrets.js';
import { found, OperatorError, unlessBodyGone } from '../../telemetry/operator-error.js';
import { deliveryKind } from '../actions.js';
import { deliveries, findEventsToSend, type DeliveryAttempt, type DeliveryDoc } from '../deliveries.js';
import { ownHoldOf } from '../destinations/holds.js';
import { deliveryScan, type DeliveryFilter } from '../search.js';
import { declaredType, JSON_TYPE } from '../sending/message.js';
import type { EndpointsDeps } from './dependencies.js';
import { idOf, laneOf, readEndpointsOf, type EndpointDoc } from './endpoints.js';
import { createTenantComposer, headersOf } from './sending/message.js';
import { shownRequest } from './sending/test-send.js';

export type HistoryFilter = Omit<DeliveryFilter, 'destination' | 'source' | 'account' | 'tenant'> & {
  endpoint?: string | undefined;
};

const NOT_THEIR_DOING = 'the attempt could not be completed on our side';

/** Only the error of a request that went out and ran its course is in words for a tenant. */
function shownAttempt(attempt: DeliveryAttempt): DeliveryAttempt {
  const isTheirs = attempt.url !== undefined && attempt.outcome !== 'interrupted';
  return isTheirs ? attempt : { ...attempt, error: NOT_THEIR_DOING };
}

/** A tenant's own deliveries: those to its endpoints, with nothing of the operator's. */
export function createHistory(deps: EndpointsDeps, options: EndpointSettings) {
  const { store, tenants } = deps;
  const kind = deliveryKind(deps);
  const compose = createTenantComposer(deps, async () => ({ status: 'not_fetchable' }));

  function shown(doc: DeliveryDoc & WithTenantSecrets, owned: EndpointDoc[]) {
    const { type, externalId, resource, state, receivedAt, createdAt, deliveredAt, finishedAt } =
      shownFields(doc);
    const attempts = (doc.attempts ?? []).map(shownAttempt);
    const { status, error } = attempts.at(-1) ?? {};
    const endpoint = owned.find(({ _id }) => _id === doc.destination);
    return {
      id: doc._id.toHexString(),
      endpoint: idOf(doc.destination),
      eventId: doc.eventId.toHexString(),
      type,
      externalId,
      resource,
      state,
      ignoredBecause: whyIgnored(doc),
      receivedAt,
      createdAt,
      deliveredAt,
      finishedAt,
      status,
      error,
      held: state === 'pending' ? ownHoldOf(store, endpoint) : undefined,
      dueAt: doc.dueBeforePause ?? doc.dueAt,
      attemptCount: attempts.length,
      attempts,
    };
  }

  function scanOf(tenant: string, owned: EndpointDoc[], { endpoint, ...filter }: HistoryFilter) {
    const lanes = owned.map(({ _id }) => _id);
    const chosen = endpoint && [
      found(
        lanes.find((lane) => lane === laneOf(endpoint)),
        'such endpoint',
      ),
    ];
    return deliveryScan(store, { ...filter, tenant, destination: chosen || lanes });
  }

  async function readOwn(tenant: string, _id: ObjectId) {
    const owned = await readEndpointsOf(store, tenant);
    const destination = { $in: owned.map((endpoint) => endpoint._id) };
    const doc = await deliveries(store).findOne({ _id, destination }, { hint: '_id_' });
    return { doc: await withTenantSecrets(tenants, found(doc, 'such delivery')), owned };
  }

  /** `undefined` once the event's body is gone. */
  async function messageOf(doc: DeliveryDoc) {
    const [event] = await findEventsToSend(store, [doc]);
    return compose(options, doc, event, new AbortController().signal).catch(unlessBodyGone);
  }

  /** An open page asks for these again and again, so the body is read only if nothing else tells its type. */
  async function headersSentWith(doc: DeliveryDoc & WithTenantSecrets) {
    const [event] = await findEventsToSend(store, [doc]);
    if (!event?.body) return undefined;
    const type = options.body === 'envelope' ? JSON_TYPE : declaredType(event);
    if (!type) return (await messageOf(doc))?.headers;
    return { 'content-type': type, ...headersOf(doc, { ...event, tenantSecrets: doc.tenantSecrets }) };
  }

  async function get(tenant: string, id: ObjectId) {
    const { doc, owned } = await readOwn(tenant, id);
    const sent = doc.attempts?.findLast(({ url }) => url);
    const ofMessage = sent && (await headersSentWith(doc));
    if (!ofMessage) return { ...shown(doc, owned), request: undefined };
    const headers = {
      ...ofMessage,
      'hookkeep-attempt': String(sent.number),
      ...(sent.replay && { 'hookkeep-replay': String(sent.replayNumber) }),
      'webhook-id': doc._id.toHexString(),
    };
    return { ...shown(doc, owned), request: shownRequest(sent.url!, headers, sent.startedAt) };
  }

  return {
    get,

    async list(tenant: string, filter: HistoryFilter & Paging) {
      const owned = await readEndpointsOf(store, tenant);
      const scan = await scanOf(tenant, owned, filter);
      const page = await pageWithTenantSecrets(
        tenants,
        await findPage<DeliveryDoc>(scan, filter, { 'attempts.reply': 0 }),
      );
      return {
        items: page.docs.map((doc) => shown(doc, owned)),
        nextCursor: page.next?.toHexString() ?? null,
      };
    },

    async body(tenant: string, id: ObjectId): Promise<Buffer> {
      const message = await messageOf((await readOwn(tenant, id)).doc);
      if (!message) throw new OperatorError('gone', "The event's body is no longer stored.");
      return message.body;
    },

    async replay(tenant: string, id: ObjectId, ifState?: string[]) {
      await readOwn(tenant, id);
      await replayOne(kind, id, ifState);
      return get(tenant, id);
    },

    async replayMany(tenant: string, filter: HistoryFilter, replay: ReplayOptions) {
      const owned = await readEndpointsOf(store, tenant);
      const own = {
        ...kind,
        choice: { tenant },
        scan: (narrowed: HistoryFilter) => scanOf(tenant, owned, narrowed),
      };
      return replayMany(own, filter, replay);
    },
  };
}
