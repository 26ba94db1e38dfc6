import { useRef, useState } from 'preact/hooks';
import { formatCount, formatSize, inWords } from '../../lib/format.js';
import { useGateway } from '../../lib/gateway.js';
import { CALM_MS, LIVE_MS, useApi, usePage } from '../../lib/resource.js';
import { admits, href, opened, pick, type Query, type Route } from '../../lib/route.js';
import type { RejectGroups, RejectItem } from '../../lib/types.js';
import { DialogAction } from '../../ui/buttons.js';
import { Select, TextInput } from '../../ui/fields.js';
import { bound, choicesOf, FilterBar, LiveSwitch, SourceFilter, TextFilter } from '../../ui/filters.js';
import { PageHeader, Section } from '../../ui/layout.js';
import { SOURCE_COLUMN } from '../../ui/scope.js';
import { Empty, Problem } from '../../ui/states.js';
import { List, Table, type Column } from '../../ui/table.js';
import { Ago, Time } from '../../ui/text.js';
import { BulkConflictActions, CONFLICT_ACTIONS, isWaitingConflict } from './conflicts.js';
import { RejectBadge, RejectPanel } from './panel.js';
import { RecoverDialog } from './recover-dialog.js';

const FEW_GROUPS = 6;
export const REJECT_FILTERS = ['source', 'tenant', 'reason', 'address', 'since', 'until'];

const REASONS = Object.keys({
  bad_signature: true,
  missing_signature: true,
  stale_timestamp: true,
  malformed: true,
  incomplete: true,
  conflict: true,
  too_large: true,
  unknown_source: true,
  unknown_tenant: true,
  method_not_allowed: true,
  unsupported_encoding: true,
  provider_unreachable: true,
} satisfies Record<RejectItem['reason'], true>);

type Group = RejectGroups['items'][number];

const GROUP_COLUMNS: Column<Group>[] = [
  { title: 'Requests', look: 'state total', cell: ({ count }) => formatCount(count) },
  {
    title: 'Reason',
    look: 'lead',
    cell: ({ reason, address, count, recovered }) => (
      <>
        {inWords(reason)}{' '}
        {recovered > 0 && (
          <span class="tag good">{recovered === count ? 'all' : formatCount(recovered)} recovered</span>
        )}
        <small class="when-narrow">{address}</small>
      </>
    ),
  },
  { title: 'Source', look: 'name', cell: ({ source }) => source },
  { title: 'Address', look: 'mono address minor', cell: ({ address }) => address },
  { title: 'First', look: 'number minor', cell: ({ firstAt }) => <Ago at={firstAt} /> },
  { title: 'Latest', look: 'time', cell: ({ lastAt }) => <Ago at={lastAt} /> },
];

const COLUMNS: Column<RejectItem>[] = [
  { title: 'Answer', look: 'state', cell: (reject) => <RejectBadge reject={reject} /> },
  { title: 'Reason', look: 'lead', cell: ({ reason }) => inWords(reason) },
  SOURCE_COLUMN,
  { title: 'Address', look: 'mono address minor', cell: ({ address }) => address },
  { title: 'Size', look: 'number minor', cell: ({ size }) => formatSize(size) },
  { title: 'Received', look: 'time', cell: ({ receivedAt }) => <Time at={receivedAt} /> },
];

export function RejectsPage({ id, query }: Route) {
  const webhookSources = useGateway().sources.flatMap(({ name, provider }) => (provider ? name : []));
  const [live, setLive] = useState(true);
  const filters = pick(query, REJECT_FILTERS);
  const page = usePage<RejectItem>(
    'rejects',
    { ...filters, cursor: query.cursor },
    live ? LIVE_MS : undefined,
  );
  const inView = page.data?.items.map(({ source }) => source) ?? [];
  const source = [filters.source, ...inView, ...webhookSources].find((name) =>
    webhookSources.includes(name ?? ''),
  );
  // Kept once it is seen, so that an open dialog outlives the last conflict that it deals with.
  const seen = useRef<RejectItem>(undefined);
  const conflict = (seen.current = page.data?.items.find(isWaitingConflict) ?? seen.current);
  const empty = (
    <Empty icon="rejects" title="Nothing has been refused">
      <p>A request with a bad signature, a stale time or an unknown source is kept here, with the reason.</p>
    </Empty>
  );
  return (
    <>
      <div class="page">
        <PageHeader title="Rejects" about="Refused requests, kept with their bytes.">
          <LiveSwitch live={live} onChange={setLive} />
          {conflict && admits(filters.reason, 'conflict') && (
            <BulkConflictActions
              source={filters.source ?? conflict.source}
              sources={webhookSources}
              filters={filters}
            />
          )}
          {source && (
            <DialogAction
              icon="replay"
              dialog={(close) => (
                <RecoverDialog source={source} sources={webhookSources} filters={filters} onClose={close} />
              )}
            >
              Recover…
            </DialogAction>
          )}
        </PageHeader>
        <FilterBar more={<TextFilter name="tenant" label="Tenant" />} moreNames={['tenant']}>
          <TextInput label="Address" hint="Sender's address" {...bound('address')} />
          <SourceFilter />
          <Select label="Reason" {...bound('reason')} choices={choicesOf('Any reason', REASONS)} />
        </FilterBar>
        {!page.error?.status && <Groups filters={filters} everyMs={live ? CALM_MS : undefined} />}
        <List
          label="Rejects"
          page={page}
          columns={COLUMNS}
          actions={conflict && CONFLICT_ACTIONS}
          linkOf={(reject) => opened(reject.id)}
          empty={empty}
        />
      </div>
      {id && <RejectPanel id={id} />}
    </>
  );
}

function Groups({ filters, everyMs }: { filters: Query; everyMs: number | undefined }) {
  const [showAll, setShowAll] = useState(false);
  const { data, error } = useApi<RejectGroups>('rejects/groups', filters, everyMs);
  if (error?.status) return <Problem text={error.message} />;
  if (!data?.items.length) return null;
  const { items, complete } = data;
  const actions = (
    <>
      {!complete && <span class="muted">Smaller groups, or older rejects, are left out</span>}
      {items.length > FEW_GROUPS && (
        <button class="bare" onClick={() => setShowAll(!showAll)}>
          {showAll ? 'Show fewer' : `Show all ${items.length}`}
        </button>
      )}
    </>
  );
  return (
    <Section card title="By reason, source and address" actions={actions}>
      <Table
        label="Groups"
        items={showAll ? items : items.slice(0, FEW_GROUPS)}
        columns={GROUP_COLUMNS}
        idOf={({ source, reason, address }) => `${source} ${reason} ${address}`}
        linkOf={({ source, reason, address, latestId }) =>
          href(`rejects/${latestId}`, { ...filters, source, reason, address })
        }
      />
    </Section>
  );
}
