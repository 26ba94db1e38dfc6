import type { Command } from 'commander';
import type { Page } from '../../../admin/kit/index.js';
import type { ListedEndpoint } from '../../../admin/routes/endpoints.js';
import type { EventCount } from '../../../admin/routes/events.js';
import type { Deletion, TenantItem, TenantWithHealth } from '../../../admin/routes/tenants.js';
import { ENDPOINT_COLUMNS } from '../endpoints.js';
import {
  ago,
  apiPath,
  confirm,
  connect,
  counted,
  details,
  GatewayError,
  localTime,
  operatorCommand,
  print,
  report,
  reportPage,
  table,
  withLimit,
  type Columns,
  type CommonOptions,
  type Lines,
} from '../kit/index.js';
import { addConnectionCommands, CONNECTION_COLUMNS } from './connections.js';
import { addPortalCommands } from './portal.js';

const COLUMNS: Columns<TenantWithHealth> = {
  id: ({ id }) => id,
  name: ({ name }) => name,
  sources: ({ sources }) => sources.map(({ source }) => source).join(' ') || undefined,
  health: ({ health }) => health.state,
  trouble: ({ health }) =>
    [
      health.failedVerifications.length > 0 && 'verification',
      health.refusedCredentials.length > 0 && 'credentials',
      health.failedReconciliations.length > 0 && 'reconciliation',
      health.failedEvents > 0 && counted(health.failedEvents, 'failed event'),
      health.failedDeliveries > 0 && counted(health.failedDeliveries, 'failed delivery', 'failed deliveries'),
      health.failingEndpoints > 0 && counted(health.failingEndpoints, 'failing endpoint'),
    ]
      .filter(Boolean)
      .join(', ') || undefined,
};

export function addTenantCommands(program: Command): void {
  const group = program.command('tenants').description('list, add, connect and delete tenants');

  withLimit(operatorCommand(group, 'list', 'list tenants and their health', ['tenants list --failing']), 50)
    .option('--search <text>', 'with this text in the id, the name or the e-mail address')
    .option('--failing', 'only those that are in trouble')
    .action(async (options: CommonOptions & { limit: number; search?: string; failing?: boolean }) => {
      const { search, failing, limit } = options;
      const query = { search, failing: failing ? 'true' : undefined };
      const page = await (await connect(options)).list<TenantWithHealth>('/api/tenants', query, limit);
      const none =
        search || failing
          ? 'No tenant matches.'
          : 'There are no tenants. To add one: hookkeep tenants add <id>';
      reportPage(options, page, COLUMNS, none);
    });

  operatorCommand(group, 'show', 'show a tenant, its health, connections and endpoints', [
    'tenants show acme',
  ])
    .argument('<id>')
    .action(async (id: string, options: CommonOptions) => {
      const api = await connect(options);
      const tenant = await api.get<TenantWithHealth>(apiPath`/api/tenants/${id}`);
      const path = apiPath`/api/tenants/${id}/endpoints`;
      const { items: endpoints } = await api.get<Page<ListedEndpoint>>(path).catch(noneIfUnknown);
      const { tenant: _tenant, ...columns } = ENDPOINT_COLUMNS;
      report(options, { ...tenant, endpoints }, () => [
        describe(tenant),
        endpoints.length > 0 && ['', table(endpoints, columns)],
      ]);
    });

  operatorCommand(group, 'add', 'add a tenant, or change its name or e-mail address', [
    "tenants add acme --name 'Acme Ltd' --email ops@acme.example",
  ])
    .argument('<id>', 'your own id for the customer')
    .option('--name <name>', 'what to call it')
    .option('--email <address>', 'where notices about its endpoints go')
    .action(async (id: string, options: CommonOptions & { name?: string; email?: string }) => {
      const { name, email } = options;
      const tenant = await (
        await connect(options)
      ).put<TenantItem>(apiPath`/api/tenants/${id}`, { name, email });
      report(options, tenant, () => `Saved ${id}. To connect it to a source: hookkeep tenants connect ${id}`);
    });

  addConnectionCommands(group);
  addPortalCommands(group);

  operatorCommand(group, 'delete', "stop a tenant's intake and deliveries, and erase all its data", [
    'tenants delete acme',
  ])
    .argument('<id>')
    .option('-y, --yes', 'do not ask first')
    .action(deleteTenant);
}

/** The config has no `endpoints`, or the tenant is being deleted. */
function noneIfUnknown(error: unknown): { items: ListedEndpoint[] } {
  if (error instanceof GatewayError && error.status === 404) return { items: [] };
  throw error;
}

async function deleteTenant(id: string, options: CommonOptions & { yes?: boolean }): Promise<void> {
  const api = await connect(options);
  const path = apiPath`/api/tenants/${id}`;
  const { name } = await api.get<TenantItem>(path);
  // The scope `tenants` alone cannot count.
  const stored = await api.get<EventCount>('/api/events/count', { tenant: id }).catch(() => undefined);
  const events = stored ? `${stored.complete ? '' : 'at least '}${counted(stored.count, 'event')}` : 'events';
  print(
    `To erase for good: the tenant ${id}${name ? ` (${name})` : ''}, with its ${events}, handled or not, ` +
      'and its rejects, deliveries, secrets and endpoints.',
    process.stderr,
  );
  if (!options.yes) await confirm();
  const reply = await api.delete<Deletion>(path);
  report(options, reply, () =>
    reply.deleted
      ? `Deleted ${id}.`
      : `${id} is stopped, and a worker erases the rest of its data. To follow that: hookkeep tenants show ${id}`,
  );
}

function describe({ id, name, email, createdAt, lastEventAt, sources, health }: TenantWithHealth): Lines {
  const { state, failedVerifications, refusedCredentials, failedEvents, failedDeliveries } = health;
  const troubles = [
    ...failedVerifications.map(
      ({ source, count, reason, lastAt }) =>
        `${counted(count, 'request')} to ${source} failed verification, the last ${ago(lastAt)} (${reason}): ` +
        `hookkeep rejects explain --tenant ${id}`,
    ),
    ...refusedCredentials.map(
      ({ source, message }) => `The API of ${source} refuses its credentials: ${message}`,
    ),
    ...health.failedReconciliations.map(
      ({ source, message }) => `A reconciliation at ${source} is incomplete: ${message}`,
    ),
    failedEvents > 0 &&
      `${counted(failedEvents, 'event')} failed: hookkeep events list --tenant ${id} --state failed`,
    failedDeliveries > 0 &&
      `${counted(failedDeliveries, 'delivery', 'deliveries')} failed: hookkeep deliveries list --tenant ${id} --state failed`,
    health.failingEndpoints > 0 &&
      `Deliveries to ${counted(health.failingEndpoints, 'endpoint')} are failing: hookkeep endpoints list --tenant ${id}`,
  ];
  return [
    details({
      id,
      name,
      email,
      added: localTime(createdAt),
      'last event': ago(lastEventAt) ?? 'never',
      health: state,
    }),
    troubles.map((line) => line && `  ${line}`),
    '',
    sources.length > 0 ? table(sources, CONNECTION_COLUMNS) : 'It is connected to no source.',
  ];
}
