import { counted } from '../../lib/format.js';
import { CALM_MS, usePage } from '../../lib/resource.js';
import { href, pick, type Route } from '../../lib/route.js';
import type { TenantWithHealth } from '../../lib/types.js';
import { DialogAction } from '../../ui/buttons.js';
import { Select, TextInput } from '../../ui/fields.js';
import { bound } from '../../ui/filters.js';
import { PageHeader } from '../../ui/layout.js';
import { Empty } from '../../ui/states.js';
import { List, type Column } from '../../ui/table.js';
import { Badge, Tags, Time } from '../../ui/text.js';
import { TenantDialog } from './dialogs.js';
import { TenantPage } from './tenant.js';

export const TENANT_FILTERS = ['search', 'failing'];

const troubleOf = ({ health }: TenantWithHealth) =>
  [
    health.failedVerifications.length > 0 && 'Requests fail verification',
    health.refusedCredentials.length > 0 && 'API credentials are refused',
    health.failedReconciliations.length > 0 && 'Reconciliation is incomplete',
    health.failedEvents > 0 && counted(health.failedEvents, 'failed event'),
    health.failedDeliveries > 0 && counted(health.failedDeliveries, 'failed delivery', 'failed deliveries'),
    health.failingEndpoints > 0 && counted(health.failingEndpoints, 'failing endpoint'),
  ]
    .filter(Boolean)
    .join(' · ');

const COLUMNS: Column<TenantWithHealth>[] = [
  { title: 'Health', look: 'state', cell: ({ health }) => <Badge state={health.state} /> },
  {
    title: 'Tenant',
    look: 'lead',
    cell: (tenant) => (
      <>
        {tenant.id} {tenant.name && <span class="muted">{tenant.name}</span>}
        {troubleOf(tenant) && <small>{troubleOf(tenant)}</small>}
      </>
    ),
  },
  {
    title: 'Sources',
    look: 'name minor',
    cell: ({ sources }) => <Tags names={sources.map(({ source }) => source)} />,
  },
  { title: 'Added', look: 'time', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function TenantsPage(route: Route) {
  return route.id ? <TenantPage key={route.id} id={route.id} /> : <TenantList {...route} />;
}

function TenantList({ query }: Route) {
  const page = usePage<TenantWithHealth>('tenants', pick(query, [...TENANT_FILTERS, 'cursor']), CALM_MS);
  return (
    <div class="page">
      <PageHeader title="Tenants" about="Your customers, each with secrets and events of its own.">
        <DialogAction
          primary
          scope="tenants"
          icon="plus"
          dialog={(close) => <TenantDialog onClose={close} />}
        >
          Add a tenant…
        </DialogAction>
      </PageHeader>
      <div class="filters" role="search">
        <div class="filter-row">
          <TextInput label="Search" hint="Id, name or e-mail address" {...bound('search')} />
          <Select
            label="Health"
            {...bound('failing')}
            choices={[
              ['', 'Any health'],
              ['true', 'Failing'],
            ]}
          />
        </div>
      </div>
      <List<TenantWithHealth>
        label="Tenants"
        page={page}
        columns={COLUMNS}
        pageWords={['First', 'Next']}
        linkOf={({ id }) => href(`tenants/${id}`)}
        empty={
          <Empty icon="tenants" title="No tenants yet">
            <p>
              With the option <code>tenants</code>, a source keeps each customer's secrets and events apart.
            </p>
          </Empty>
        }
      />
    </div>
  );
}
