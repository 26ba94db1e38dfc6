import type { ObjectId } from 'mongodb';
import { z } from 'zod';
import { loadFixture } from '../../events/fixture.js';
import type { Sources } from '../../sources/index.js';
import { listedEvent, shownSteps } from '../shown-records.js';
import { ShownRequest } from '../../requests/shown/request.js';
import {
  pageWithTenantSecrets,
  withTenantSecrets,
  type WithTenantSecrets,
  type TenantSources,
} from '../../requests/shown/tenant-secrets.js';
import { loadBody } from '../../db/bodies.js';
import {
  countEvents,
  findEvent,
  findEvents,
  findEventSummary,
  type EventSummary,
} from '../../events/search.js';
import { EVENT_STATES } from '../../events/events.js';
import { attempt, ignoredBecause } from './queue.js';
import {
  flag,
  found,
  ids,
  objectId,
  OperatorError,
  pageOf,
  paging,
  route,
  searched,
  someOf,
  tenantFilter,
  text,
  timeRange,
  toPage,
  type Route,
  type Wire,
} from '../kit/index.js';
import { loadEventView } from '../../events/payload-view.js';
import type { Store } from '../../db/store.js';
import type { Settings } from '../../config/resolve.js';

const origin = z.enum(['webhook', 'reconciled', 'recovered', 'published']);

export const eventFilters = {
  source: text.optional(),
  tenant: tenantFilter,
  type: text.optional().describe('A type, or a prefix that ends in `*`.'),
  state: someOf(EVENT_STATES).optional(),
  externalId: text.optional(),
  account: text.optional(),
  resource: text.optional(),
  origin: origin.optional(),
  mentions: searched.optional().describe("A whole value at one of the source's `index` paths."),
  contains: searched.optional().describe('Text in the payload, in any letter case. It reads every payload.'),
  ids,
  ...timeRange,
};

export const eventItem = z.object({
  id: z.string(),
  externalId: z.string(),
  idempotencyKey: z.string().describe('The same after a restore or a resend.'),
  source: z.string(),
  tenant: z.string().optional(),
  type: z.string(),
  account: z.string().optional(),
  resource: z.string().optional(),
  origin,
  state: z.enum(EVENT_STATES),
  held: z
    .enum(['paused', 'removed'])
    .optional()
    .describe('It is pending, and does not run while its source is in this state.'),
  ignoredBecause,
  filteredFrom: z
    .array(z.string())
    .optional()
    .describe('The destinations that a filter has kept it from. A replay asks their filters again.'),
  occurredAt: z.date(),
  receivedAt: z.date(),
  headers: z.record(z.string(), z.string().optional()).optional().describe('With the scope `payloads`.'),
  query: z
    .record(z.string(), z.string().or(z.array(z.string())).optional())
    .optional()
    .describe(
      "With the scope `payloads`: the URL's parameters, less credentials. A repeated name is a list.",
    ),
  repeatOf: z
    .string()
    .optional()
    .describe('An earlier event with the same bytes, where nothing tells a retry from a new event.'),
  size: z.int().describe("Of the event's own bytes."),
  hasBody: z.boolean().describe('False once it has been erased.'),
  dueAt: z.date().optional().describe('When a pending event runs next.'),
  finishedAt: z.date().optional(),
  erasedAt: z.date().optional(),
  error: z.string().optional().describe('Of the last attempt.'),
});

const step = z.object({
  name: z.string(),
  handler: z.string().describe('The key of the handler that ran it.'),
  attempt: z.int(),
  finishedAt: z.date(),
  durationMs: z.number(),
  result: z.unknown().optional().describe('What its work gave, less secrets.'),
  error: z.string().optional().describe('Why its result could not be kept.'),
});

const eventDetail = eventItem.extend({
  secretId: z.string().optional().describe('The secret that verified it.'),
  attempts: z.array(attempt.extend({ handler: z.string().optional() })),
  steps: z.array(step).describe('Those that have finished, in that order.'),
});

const eventCount = z.object({
  count: z.int(),
  complete: z.boolean().describe('False if counting was cut short, so that there are at least this many.'),
});

export const payloadView = z.object({
  format: z.enum(['json', 'form', 'text', 'binary']),
  text: z.string().describe('JSON is indented, with every digit as it was sent. Binary is in hex.'),
  original: z
    .string()
    .optional()
    .describe('The text with no layout. Absent if it is truncated, or not text.'),
  size: z.int().describe('Of the whole payload, inflated.'),
  truncated: z.boolean(),
  batchSize: z.int().optional().describe('For one event of a batch, the bytes of the whole request.'),
});

const fixture = eventItem
  .pick({
    source: true,
    tenant: true,
    type: true,
    externalId: true,
    account: true,
    resource: true,
    occurredAt: true,
    headers: true,
    query: true,
  })
  .extend({ payload: z.unknown() });

export type PayloadView = Wire<typeof payloadView>;
export type EventItem = Wire<typeof eventItem>;
export type EventDetail = Wire<typeof eventDetail>;
export type EventCount = Wire<typeof eventCount>;

export function eventRoutes({
  store,
  settings,
  sources,
  tenants,
}: {
  store: Store;
  settings: Settings;
  sources: Sources;
  tenants: TenantSources;
}): Route[] {
  function holdOf({ state, source }: EventSummary) {
    if (state !== 'pending') return undefined;
    if (!settings.sources.has(source)) return 'removed' as const;
    return sources.isPaused(source) ? ('paused' as const) : undefined;
  }
  const view = (doc: EventSummary & WithTenantSecrets) => ({
    ...listedEvent(settings, doc),
    held: holdOf(doc),
  });
  const params = { id: objectId };
  async function eventWithBody(id: ObjectId) {
    const doc = found(await findEvent(store, id), 'such event');
    if (!doc.body) throw new OperatorError('gone', "The event's body was erased.");
    return withTenantSecrets(tenants, { ...doc, body: doc.body });
  }

  return [
    route({
      method: 'get',
      path: '/api/events',
      scope: 'read',
      summary: 'List events, newest first',
      query: { ...eventFilters, ...paging },
      reply: pageOf(eventItem),
      handle: async ({ query }) =>
        toPage(
          await pageWithTenantSecrets(tenants, await findEvents({ store, settings, tenants }, query)),
          view,
        ),
    }),
    route({
      method: 'get',
      path: '/api/events/count',
      scope: 'read',
      summary: 'Count events',
      query: eventFilters,
      reply: eventCount,
      handle: ({ query }) => countEvents({ store, settings, tenants }, query),
    }),
    route({
      method: 'get',
      path: '/api/events/:id',
      scope: 'read',
      summary: 'An event, its attempts and its steps',
      params,
      reply: eventDetail,
      async handle({ params: { id } }) {
        const doc = await withTenantSecrets(tenants, found(await findEventSummary(store, id), 'such event'));
        return { ...view(doc), steps: shownSteps(settings, doc) };
      },
    }),
    route({
      method: 'get',
      path: '/api/events/:id/body',
      scope: 'payloads',
      summary: 'The bytes received, less secrets and signatures',
      params,
      query: { item: flag.optional().describe("Of a batch, this event's item alone.") },
      reply: 'application/octet-stream',
      async handle({ params: { id }, query: { item } }) {
        const doc = await eventWithBody(id);
        const bytes = await loadBody(store, 'bodies', item ? doc.body : (doc.batch ?? doc.body));
        return {
          content: await new ShownRequest(settings, doc).received(bytes),
          filename: `${id.toHexString()}.bin`,
        };
      },
    }),
    route({
      method: 'get',
      path: '/api/events/:id/payload',
      scope: 'payloads',
      summary: 'The start of the payload, laid out to be read',
      params,
      reply: payloadView,
      handle: async ({ params: { id } }) => loadEventView({ store, settings }, await eventWithBody(id)),
    }),
    route({
      method: 'get',
      path: '/api/events/:id/fixture',
      scope: 'payloads',
      summary: 'The event as a fixture for hookkeep/testing',
      params,
      query: {
        replace: text
          .or(z.array(text))
          .optional()
          .describe('`path` or `path=value`, in the payload. It can be repeated.'),
        keepEmails: flag.optional().describe('By default each e-mail address gets a stand-in.'),
      },
      reply: fixture,
      handle: async ({ params: { id }, query }) =>
        loadFixture({ store, settings }, await eventWithBody(id), query),
    }),
  ];
}
