import { z } from 'zod';
import { findFailingTenants, lastEventOf, readTenantHealth } from '../../monitoring/tenant-health.js';
import { deleteTenant, type DeletionDeps } from '../../retention/tenants/delete.js';
import { createDirectory, describeTenants } from '../../sources/tenants/directory.js';
import { tenantId } from '../../sources/tenants/index.js';
import { tenantFields, type ConnectionInput } from '../../sources/tenants/input.js';
import { found, OperatorError } from '../../telemetry/operator-error.js';
import { flag, pageOf, paging, route, searched, text, type Route, type Wire } from '../kit/index.js';
import { quotingText } from '../kit/payloads.js';

const connectionItem = z.object({
  tenant: z.string(),
  source: z.string(),
  url: z
    .string()
    .describe('Where the provider is to send. Only the path, unless HOOKKEEP_PUBLIC_URL is set.'),
  account: z.string().optional(),
  liveSecrets: z.int().describe('How many of its own secrets verify requests.'),
  hasApi: z.boolean(),
  unreadable: z.boolean().describe('Its secrets or its `api` were stored with another encryption key.'),
  createdAt: z.date(),
  updatedAt: z.date(),
});

export const tenantItem = z.object({
  id: z.string(),
  name: z.string().optional(),
  email: z.string().optional(),
  createdAt: z.date(),
  deletingAt: z.date().optional().describe('Set while its data is being erased.'),
  sources: z.array(connectionItem),
});

const health = z.object({
  state: z.enum(['healthy', 'failing', 'deleting']),
  failedVerifications: z
    .array(
      z.object({ source: z.string(), count: z.int(), reason: z.string(), since: z.date(), lastAt: z.date() }),
    )
    .describe('For each source at which its requests are failing. `reason` is that of the last.'),
  refusedCredentials: z.array(
    z.object({
      source: z.string(),
      account: z.string().optional(),
      message: quotingText,
      since: z.date(),
      lastAt: z.date(),
    }),
  ),
  failedReconciliations: z.array(z.object({ source: z.string(), message: quotingText, lastAt: z.date() })),
  failedEvents: z.int(),
  failedDeliveries: z.int(),
  failingEndpoints: z.int().describe('Those whose last attempt failed, or that were disabled for failing.'),
});

const tenantWithHealth = tenantItem.extend({
  health,
  lastEventAt: z.date().optional().describe('Not in the list.'),
});

const deletion = z.object({
  id: z.string(),
  deleted: z.boolean().describe('False if it is stopped, and a worker is erasing the rest of its data.'),
});

export type Deletion = Wire<typeof deletion>;
export type TenantWithHealth = Wire<typeof tenantWithHealth>;
export type ConnectionItem = Wire<typeof connectionItem>;
export type TenantItem = Wire<typeof tenantItem>;

// What each must be depends on the source, so the registry checks them.
const connectionFields = {
  secrets: z
    .array(z.unknown(), 'expected a list of secrets')
    .nullish()
    .describe('Under `tenants: true`, all that verify from now on: each as text, or `{ value, expiresAt }`.'),
  api: z
    .record(z.string(), z.unknown(), 'expected credentials, such as { "key": "…" }')
    .nullish()
    .describe("What the source's `api` takes, less `baseUrl` and `timeout`."),
  account: z.union([z.string(), z.int()], 'expected text').nullish().describe('As its events give it.'),
};

const READING = { scope: 'read', orScope: 'tenants' } as const;

export function tenantRoutes(deps: DeletionDeps): Route[] {
  const { store, tenants } = deps;
  const directory = createDirectory(tenants);
  // Any text, so that a bad id gets the registry's 400 and not a 404.
  const params = { tenant: z.string() };
  const ofConnection = {
    path: '/api/tenants/:tenant/sources/:source',
    scope: 'tenants',
    params: { ...params, source: text },
  } as const;
  const connectionOf = (tenant: string, source: string) => `connection of "${tenant}" to "${source}"`;
  return [
    route({
      method: 'get',
      path: '/api/tenants',
      ...READING,
      summary: 'List tenants, in the order of their ids',
      query: {
        prefix: text.optional().describe('Only those whose id starts so.'),
        search: searched
          .optional()
          .describe('Text in the id, the name or the e-mail address, in any letter case.'),
        failing: flag.optional().describe('With `true`, only those in which something fails.'),
        limit: paging.limit,
        cursor: tenantId.optional().describe('The `nextCursor` of the page before.'),
      },
      reply: pageOf(tenantWithHealth),
      async handle({ query: { failing, ...page } }) {
        const { docs, nextCursor } = await tenants.list(
          page,
          failing ? await findFailingTenants(deps) : undefined,
        );
        const [items, healthOf] = await Promise.all([
          describeTenants(tenants, docs),
          readTenantHealth(
            deps,
            docs.map(({ _id }) => _id),
          ),
        ]);
        return { items: items.map((item) => ({ ...item, health: healthOf(item) })), nextCursor };
      },
    }),
    route({
      method: 'get',
      path: '/api/tenants/:tenant',
      ...READING,
      summary: 'Show a tenant and its health',
      params,
      reply: tenantWithHealth,
      async handle({ params: { tenant } }) {
        const item = found(await directory.get(tenant), 'such tenant');
        const [healthOf, lastEventAt] = await Promise.all([
          readTenantHealth(deps, [tenant]),
          lastEventOf(store, tenant),
        ]);
        return { ...item, health: healthOf(item), lastEventAt };
      },
    }),
    route({
      method: 'delete',
      path: '/api/tenants/:tenant',
      scope: 'tenants',
      summary: "Stop a tenant's intake and deliveries, and erase its data",
      params,
      reply: deletion,
      handle: ({ params: { tenant }, noteErased }) => deleteTenant(deps, tenant, noteErased),
    }),
    route({
      method: 'put',
      path: '/api/tenants/:tenant',
      scope: 'tenants',
      summary: 'Create or update a tenant. A field that is left out is kept, and null removes it',
      params,
      body: tenantFields,
      reply: tenantItem,
      handle: ({ params: { tenant }, body }) => directory.put(tenant, body),
    }),
    route({
      ...ofConnection,
      method: 'put',
      summary: 'Connect a tenant to a source. A field that is left out is kept, and null removes it',
      body: connectionFields,
      unlogged: ['secrets', 'api'],
      reply: connectionItem,
      handle: ({ params: { tenant, source }, body }) =>
        directory.connect(tenant, source, body as ConnectionInput),
    }),
    route({
      ...ofConnection,
      ...READING,
      method: 'get',
      summary: "Show a tenant's connection to a source, without its secrets",
      reply: connectionItem,
      handle: async ({ params: { tenant, source } }) =>
        found(await directory.getConnection(tenant, source), connectionOf(tenant, source)),
    }),
    route({
      ...ofConnection,
      method: 'delete',
      summary: "Forget a tenant's secrets, credentials and account at a source. Its events stay",
      reply: connectionItem.pick({ tenant: true, source: true }),
      async handle({ params: { tenant, source } }) {
        if (await directory.disconnect(tenant, source)) return { tenant, source };
        throw new OperatorError('not_found', `There is no ${connectionOf(tenant, source)}.`);
      },
    }),
  ];
}
