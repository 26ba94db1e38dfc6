import type { ObjectId } from 'mongodb';
import { z } from 'zod';
import { ShownRequest } from '../../requests/shown/request.js';
import { shownReject, shownSource } from '../shown-records.js';
import { findRejectsWith } from '../../rejects/text-search.js';
import { loadBody } from '../../db/bodies.js';
import { findReject, findRejects, groupRejects, type RejectSummary } from '../../rejects/search.js';
import {
  found,
  ids,
  objectId,
  OperatorError,
  pageOf,
  paging,
  route,
  someOf,
  tenantFilter,
  searched,
  text,
  timeRange,
  toPage,
  type Route,
  type Wire,
} from '../kit/index.js';
import { payloadView } from './events.js';
import { REJECT_STATUS, type RejectReason } from '../../requests/refusal.js';
import { loadRejectView } from '../../rejects/payload-view.js';
import type { Archive } from '../../events/find/archive.js';
import {
  pageWithTenantSecrets,
  withTenantSecrets,
  type WithTenantSecrets,
} from '../../requests/shown/tenant-secrets.js';

const REASONS = Object.keys(REJECT_STATUS) as RejectReason[];

const rejectFilters = {
  source: text.optional(),
  tenant: tenantFilter,
  reason: someOf(REASONS).optional(),
  address: text.optional(),
  ids,
  ...timeRange,
};

/** The list's filters, which the actions on many rejects take too. */
export const rejectSearch = {
  ...rejectFilters,
  contains: searched.optional().describe("Text in the body, in any letter case, or a header's whole value."),
};

const rejectItem = z.object({
  id: z.string(),
  source: z.string().describe('As it was in the URL.'),
  tenant: z.string().optional().describe('Under `unknown_tenant`, as it was in the URL.'),
  reason: z.enum(REASONS),
  status: z.int(),
  address: z.string(),
  receivedAt: z.date(),
  detail: z.string().optional(),
  skewMs: z.number().optional().describe("How far the signed time was ahead of the gateway's clock."),
  externalId: z.string().optional().describe('For a conflict, the id that was already taken.'),
  method: z.string(),
  path: z.string(),
  size: z.int().describe('The bytes kept.'),
  truncated: z.boolean(),
  withheldUntil: z.date().optional().describe('It holds erased data, so it is not shown, and goes by then.'),
  dismissedAt: z.date().optional(),
  recoveredAt: z.date().optional().describe('For a conflict, when it was released.'),
  recoveredAs: z.enum(['new', 'duplicate']).optional(),
});

const rejectDetail = rejectItem.extend({
  headers: z.record(z.string(), z.string().optional()).optional().describe('With the scope `payloads`.'),
});

const rejectGroups = z.object({
  items: z.array(
    rejectItem.pick({ source: true, reason: true, address: true }).extend({
      count: z.int(),
      recovered: z.int().describe('How many of `count`.'),
      firstAt: z.date(),
      lastAt: z.date(),
      latestId: z.string(),
    }),
  ),
  complete: z.boolean().describe('False if smaller groups, or older rejects, are left out.'),
});

export type RejectGroups = Wire<typeof rejectGroups>;
export type RejectItem = Wire<typeof rejectItem>;
export type RejectDetail = Wire<typeof rejectDetail>;

export function rejectRoutes(archive: Archive): Route[] {
  const { store, settings, tenants } = archive;
  const view = (doc: RejectSummary & WithTenantSecrets) => ({
    ...shownReject(settings, doc),
    id: doc._id.toHexString(),
    withheldUntil: doc.withheld?.until,
  });
  const params = { id: objectId };
  const read = async (id: ObjectId) =>
    withTenantSecrets(tenants, found(await findReject(store, id), 'such reject'));
  async function rejectWithBody(id: ObjectId) {
    const reject = await read(id);
    if (reject.withheld) throw new OperatorError('gone', 'Its body holds erased data, so it is withheld.');
    return reject;
  }
  return [
    route({
      method: 'get',
      path: '/api/rejects',
      scope: 'read',
      summary: 'List refused requests, newest first',
      query: {
        ...rejectSearch,
        ...paging,
      },
      reply: pageOf(rejectItem),
      async handle({ query }) {
        const { contains } = query;
        const page = await (contains ? findRejectsWith(archive, contains, query) : findRejects(store, query));
        return toPage(await pageWithTenantSecrets(tenants, page), view);
      },
    }),
    route({
      method: 'get',
      path: '/api/rejects/groups',
      scope: 'read',
      summary: 'Count refused requests by source, reason and address, most first',
      query: { ...rejectFilters, limit: paging.limit },
      reply: rejectGroups,
      async handle({ query }) {
        const { items, complete } = await groupRejects(store, query, query.limit);
        return {
          items: items.map((item) => ({ ...item, source: shownSource(settings, item.source) })),
          complete,
        };
      },
    }),
    route({
      method: 'get',
      path: '/api/rejects/:id',
      scope: 'read',
      summary: 'A refused request and its headers',
      params,
      reply: rejectDetail,
      async handle({ params: { id } }) {
        const reject = await read(id);
        return { ...view(reject), headers: new ShownRequest(settings, reject).headers() };
      },
    }),
    route({
      method: 'get',
      path: '/api/rejects/:id/body',
      scope: 'payloads',
      summary: 'The bytes kept of a refused request, less secrets and signatures',
      params,
      reply: 'application/octet-stream',
      async handle({ params: { id } }) {
        const reject = await rejectWithBody(id);
        const kept = await loadBody(store, 'reject_bodies', reject.body);
        return {
          content: await new ShownRequest(settings, reject).received(kept),
          filename: `${id.toHexString()}.bin`,
        };
      },
    }),
    route({
      method: 'get',
      path: '/api/rejects/:id/payload',
      scope: 'payloads',
      summary: "The start of a refused request's body, laid out to be read",
      params,
      reply: payloadView,
      handle: async ({ params: { id } }) => loadRejectView({ store, settings }, await rejectWithBody(id)),
    }),
  ];
}
