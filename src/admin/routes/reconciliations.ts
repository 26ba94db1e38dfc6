import { z } from 'zod';
import type { SourceSettings } from '../../config/source.js';
import {
  requestReconciliation,
  resumeReconciliation,
  stillReconciled,
  type RequestDeps,
} from '../../reconciliation/request.js';
import { findRun, findRuns, isResumable, RUN_STATES, type RunDoc } from '../../reconciliation/runs.js';
import {
  flag,
  configuredSource,
  dryRun,
  found,
  objectId,
  pageOf,
  paging,
  route,
  someOf,
  tenantFilter,
  text,
  time,
  timeRange,
  toPage,
  type Route,
  type Wire,
} from '../kit/index.js';
import { tenantId } from '../../sources/tenants/index.js';

const span = z.object({ since: z.date(), until: z.date() });

const gap = span.extend({
  reason: z
    .enum(['history', 'retention'])
    .describe(
      "`history`: the provider's list does not reach that far. `retention`: `retention.keys` does not.",
    ),
  account: z.string().optional(),
  stream: z.string().optional(),
});

const reconciliationItem = z.object({
  id: z.string(),
  source: z.string(),
  tenant: z.string().optional(),
  partOf: z.string().optional().describe("The run over all tenants, of which this is one tenant's part."),
  listedBy: z
    .string()
    .describe("The provider's name as people write it, or the source's if it has its own `list`."),
  state: z.enum(RUN_STATES),
  trigger: z.enum(['schedule', 'manual']),
  dryRun: z.boolean(),
  createdAt: z.date(),
  startedAt: z.date().optional().describe('Absent while the run waits for a worker.'),
  finishedAt: z.date().optional(),
  since: z.date().optional().describe('As it was asked for.'),
  until: z.date().optional().describe('As it was asked for.'),
  window: span.optional().describe('What the run set out to list. Absent if it asked for no page.'),
  listed: z.int().describe('The sum of `known`, `recovered` and `unreadable`.'),
  known: z.int(),
  recovered: z.int(),
  unreadable: z.int().describe('Stored as failed events.'),
  gaps: z.array(gap).describe('Spans that were too old to be listed.'),
  error: z.string().optional().describe('Why the run is incomplete.'),
  resumable: z
    .boolean()
    .describe('It left part of its own window unlisted, and no later run has taken that over.'),
  followedBy: z.string().optional().describe('The run that resumed it, or listed all of its window.'),
});

export type ReconciliationItem = Wire<typeof reconciliationItem>;

function listerOf(source: SourceSettings | undefined): string | undefined {
  if (!source?.provider || source.reconcile?.list) return undefined;
  const { name, api } = source.provider;
  return api?.listing?.title ?? name.replace(/^./, (letter) => letter.toUpperCase());
}

export function reconciliationRoutes(deps: RequestDeps): Route[] {
  const { store, settings } = deps;
  const view = (run: RunDoc) => ({
    ...run,
    id: run._id.toHexString(),
    listedBy: listerOf(settings.sources.get(run.source)) ?? run.source,
    dryRun: run.dryRun ?? false,
    gaps: run.gaps ?? [],
    resumable: isResumable(run),
    partOf: run.partOf?.toHexString(),
    followedBy: run.followedBy?.toHexString(),
  });
  return [
    route({
      method: 'post',
      path: '/api/sources/:name/reconcile',
      scope: 'operate',
      summary: 'Ask the provider for the events that never arrived',
      params: { name: configuredSource({ settings }) },
      body: {
        tenant: tenantId.optional().describe("Only this tenant's events. By default, every tenant's."),
        since: time.optional().describe('From this time on. By default, from where the last run ended.'),
        until: time.optional().describe('Up to this time. By default, now.'),
        dryRun,
      },
      status: 202,
      reply: reconciliationItem.pick({ id: true }),
      handle: async ({ params, body }) => ({
        id: (await requestReconciliation(deps, params.name, body)).toHexString(),
      }),
    }),
    route({
      method: 'post',
      path: '/api/reconciliations/:id/resume',
      scope: 'operate',
      summary: 'Go on with an incomplete run that had times of its own',
      params: { id: objectId },
      status: 202,
      reply: reconciliationItem.pick({ id: true }),
      handle: async ({ params: { id } }) => ({
        id: (await resumeReconciliation(deps, id)).toHexString(),
      }),
    }),
    route({
      method: 'get',
      path: '/api/reconciliations',
      scope: 'read',
      summary: 'List reconciliations, newest first',
      query: {
        source: text.optional(),
        tenant: tenantFilter,
        state: someOf(RUN_STATES).optional(),
        resumable: flag.optional().describe("With `true`, those to resume. Tenants' parts need `tenant`."),
        ...timeRange,
        ...paging,
      },
      reply: pageOf(reconciliationItem),
      async handle({ query }) {
        const page = await findRuns(store, query);
        const docs = query.resumable ? await stillReconciled(deps, page.docs) : page.docs;
        return toPage({ ...page, docs }, view);
      },
    }),
    route({
      method: 'get',
      path: '/api/reconciliations/:id',
      scope: 'read',
      summary: 'A reconciliation, with its counts so far',
      params: { id: objectId },
      reply: reconciliationItem,
      handle: async ({ params: { id } }) => view(found(await findRun(store, id), 'such reconciliation')),
    }),
  ];
}
