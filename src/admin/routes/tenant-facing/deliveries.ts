import { z } from 'zod';
import { DELIVERY_STATES, type DeliveryState } from '../../../deliveries/deliveries.js';
import type { Endpoints } from '../../../deliveries/endpoints/index.js';
import { replayableStates } from '../../../queue/actions/replay.js';
import { objectId, pageOf, paging, planned, route, someOf, type Route, type Wire } from '../../kit/index.js';
import { deliveryDetail, filters } from '../deliveries.js';
import { rate, replay } from '../queue.js';
import { endpointId, sentRequest } from './endpoints.js';
import { READING, withUrlFor, type Mount } from './mount.js';

const LONGEST_PAGE = 100;

const { type, eventId, externalId, resource, ids, since, until } = filters;
const ownFilters = {
  endpoint: endpointId.optional(),
  type,
  eventId,
  externalId,
  resource,
  ids,
  since,
  until,
};

/** By what it shows, so that a field that the operator's view gains stays out. */
const item = deliveryDetail
  .pick({
    id: true,
    eventId: true,
    type: true,
    externalId: true,
    resource: true,
    state: true,
    ignoredBecause: true,
    receivedAt: true,
    createdAt: true,
    dueAt: true,
    deliveredAt: true,
    finishedAt: true,
    attemptCount: true,
    status: true,
    error: true,
  })
  .extend({
    endpoint: z.string(),
    held: z
      .enum(['disabled', 'throttled'])
      .optional()
      .describe('It is not sent while its endpoint is in this state.'),
  });

const detail = item.extend({
  request: sentRequest.optional().describe('Of the last attempt that was sent, while its event is stored.'),
  attempts: z.array(deliveryDetail.shape.attempts.element.extend({ url: z.string().optional() })),
});

const replayed = replay.omit({ handlers: true });

export type TenantDelivery = Wire<typeof item>;
export type TenantDeliveryDetail = Wire<typeof detail>;

export function deliveryRoutes({ live, parts }: Endpoints, mount: Mount): Route[] {
  const all = { path: `${mount.prefix}/deliveries`, scope: 'tenants', params: mount.params } as const;
  const one = (action = '') => ({
    ...all,
    path: `${all.path}/:id${action}`,
    params: { ...(mount.params as object), id: objectId },
  });
  const tenantOf = (call: Parameters<Mount['tenantOf']>[0]) => live(mount.tenantOf(call));

  return [
    route({
      ...all,
      ...READING,
      summary: "List the deliveries to a tenant's endpoints, newest first",
      query: { ...ownFilters, state: filters.state, ...paging },
      reply: pageOf(item),
      handle: async (call) =>
        parts().history.list(await tenantOf(call), {
          ...call.query,
          limit: Math.min(call.query.limit, mount.signedIn ? LONGEST_PAGE : Infinity),
        }),
    }),
    route({
      ...all,
      method: 'post',
      path: `${all.path}/replay`,
      summary: "Queue a tenant's deliveries that match again",
      body: {
        ...ownFilters,
        state: someOf(replayableStates(DELIVERY_STATES) as DeliveryState[])
          .optional()
          .describe('By default `failed`, or with `ids`, any.'),
        rate,
        ...planned,
      },
      plain: ['endpoint'],
      reply: replayed,
      async handle(call) {
        const { dryRun, plan, rate, ...filter } = call.body;
        return parts().history.replayMany(await tenantOf(call), filter, {
          dryRun,
          plan,
          rate,
          progress: call.progress,
        });
      },
    }),
    route({
      ...one(),
      ...READING,
      summary: 'A delivery to an endpoint, with its request and its attempts',
      reply: detail,
      async handle(call) {
        const { request, attempts, ...delivery } = await parts().history.get(
          await tenantOf(call),
          call.params.id,
        );
        return {
          ...delivery,
          request: request && withUrlFor(call.caller, request),
          attempts: attempts.map((attempt) => withUrlFor(call.caller, attempt)),
        };
      },
    }),
    route({
      ...one('/body'),
      method: 'get',
      scope: 'payloads',
      summary: 'The body that an endpoint is sent',
      reply: 'application/octet-stream',
      handle: async (call) => ({
        content: await parts().history.body(await tenantOf(call), call.params.id),
        filename: `${call.params.id.toHexString()}.bin`,
      }),
    }),
    route({
      ...one('/replay'),
      method: 'post',
      summary: 'Queue one delivery to an endpoint again, with a whole retry schedule',
      body: { ifState: someOf(DELIVERY_STATES).optional().describe('In any other state it gets 409.') },
      reply: replayed.extend(detail.shape),
      handle: async (call) => ({
        ...(await parts().history.replay(await tenantOf(call), call.params.id, call.body.ifState)),
        matched: 1,
        replayed: 1,
      }),
    }),
  ];
}
