import { useState } from 'preact/hooks';
import { post } from '../../lib/api.js';
import { counted, formatCount, formatMinute } from '../../lib/format.js';
import { LIVE_MS, useApi } from '../../lib/resource.js';
import { href } from '../../lib/route.js';
import type { Page, ReconciliationItem, SourceItem } from '../../lib/types.js';
import { Action, DialogAction } from '../../ui/buttons.js';
import { Dialog } from '../../ui/dialog.js';
import { Checkbox, Field, TextInput, TimeInput } from '../../ui/fields.js';
import { Section } from '../../ui/layout.js';
import { TenantLink } from '../../ui/scope.js';
import { Loaded, Notice } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { Badge, Message, Time } from '../../ui/text.js';

const FEW_RUNS = 10;
const MANY_RUNS = 200;

const TOO_OLD_FOR = { history: "the provider's list", retention: 'retention.keys' };

const span = ({ since, until }: { since: string; until: string }) =>
  `${formatMinute(since)} – ${formatMinute(until)}`;

function windowOf({ window, since, until, state }: ReconciliationItem): string {
  if (window) return span(window);
  if (since && until) return span({ since, until });
  if (since) return `From ${formatMinute(since)}`;
  if (until) return `Until ${formatMinute(until)}`;
  return state === 'complete' ? 'Nothing to list yet' : 'From where the last run ended';
}

/** "Complete" is kept for a run that listed all that it was asked for. */
function RunBadge({ run: { state, startedAt, window, gaps } }: { run: ReconciliationItem }) {
  if (state === 'running' && !startedAt) return <Badge state="pending" />;
  if (state === 'complete' && !window) return <Badge state="skipped" />;
  if (state === 'complete' && gaps.length > 0) return <Badge state="partial" tone="warn" />;
  return <Badge state={state} />;
}

/** A source or a tenant has one run at a time, so what was reconciled while it ran is its own. */
function Missed({ run }: { run: ReconciliationItem }) {
  const { source, tenant, recovered, unreadable, dryRun, startedAt, finishedAt } = run;
  const count = formatCount(recovered + unreadable);
  if (recovered + unreadable === 0 || dryRun) return <>{count}</>;
  const until = finishedAt && new Date(Date.parse(finishedAt) + 1).toISOString();
  return (
    <a href={href('events', { source, tenant, origin: 'reconciled', since: startedAt, until })}>{count}</a>
  );
}

/** To resume a run over all tenants is to resume its parts, so those are given only for their tenant. */
export function useUnfinishedRuns(source: string, everyMs: number, tenant?: string): ReconciliationItem[] {
  const { data } = useApi<Page<ReconciliationItem>>(
    'reconciliations',
    { source, tenant, resumable: 'true' },
    everyMs,
  );
  return data?.items ?? [];
}

function Unfinished({ run }: { run: ReconciliationItem }) {
  const resume = (
    <Action
      icon="play"
      run={() => post(`reconciliations/${run.id}/resume`)}
      done="It goes on where it stopped."
    >
      Resume run
    </Action>
  );
  return (
    <Notice action={resume}>
      <strong>{windowOf(run)}</strong> {run.tenant && `of ${run.tenant} `}was not listed to its end, so events
      may still be missing. A run with no times does not finish it.
    </Notice>
  );
}

function Summary({ run }: { run: ReconciliationItem }) {
  const problems = [
    run.error,
    run.followedBy && 'A later run took this window over.',
    run.unreadable > 0 && `${counted(run.unreadable, 'event')} could not be read.`,
    ...run.gaps.map((gap) => `Skipped ${span(gap)}: too old for ${TOO_OLD_FOR[gap.reason]}.`),
  ];
  return (
    <>
      {run.tenant && <TenantLink id={run.tenant} />} {windowOf(run)}{' '}
      {run.trigger === 'manual' && <span class="tag">{run.dryRun ? 'dry run' : 'manual'}</span>}
      {[...new Set(problems)].map(
        (text) =>
          text && (
            <small class="wraps">
              <Message text={text} />
            </small>
          ),
      )}
    </>
  );
}

const COLUMNS: Column<ReconciliationItem>[] = [
  { title: 'State', look: 'state', cell: (run) => <RunBadge run={run} /> },
  { title: 'Window', look: 'lead', cell: (run) => <Summary run={run} /> },
  { title: 'Listed', look: 'number', cell: ({ listed }) => formatCount(listed) },
  { title: 'Known', look: 'number minor', cell: ({ known }) => formatCount(known) },
  { title: 'Missed', look: 'number', cell: (run) => <Missed run={run} /> },
  {
    title: 'Started',
    look: 'time',
    cell: ({ startedAt, createdAt }) => <Time at={startedAt ?? createdAt} />,
  },
];

export function Reconciliations({ source: { name, reconciles, tenants } }: { source: SourceItem }) {
  const [tenant, setTenant] = useState<string>();
  const [limit, setLimit] = useState(FEW_RUNS);
  const runs = useApi<Page<ReconciliationItem>>(
    'reconciliations',
    { source: name, tenant, limit: String(limit) },
    LIVE_MS,
  );
  const unfinished = useUnfinishedRuns(name, LIVE_MS, tenant);
  const actions = (
    <>
      {tenants && <TextInput label="Tenant" hint="Tenant" value={tenant} onChange={setTenant} />}
      {limit === FEW_RUNS && runs.data?.nextCursor && (
        <button class="bare" onClick={() => setLimit(MANY_RUNS)}>
          Show older
        </button>
      )}
      <DialogAction
        icon="replay"
        dialog={(close) => (
          <ReconcileDialog source={name} hasTenants={Boolean(tenants)} tenant={tenant} onClose={close} />
        )}
      >
        Reconcile now…
      </DialogAction>
    </>
  );
  const none = reconciles
    ? 'It has not run yet.'
    : "It is off. With the source's `reconcile` option, the gateway asks the provider for the events that never arrived.";
  return (
    <Section card title="Reconciliation" actions={actions}>
      {unfinished.map((run) => (
        <Unfinished key={run.id} run={run} />
      ))}
      <Loaded from={runs}>
        {({ items }) =>
          items.length > 0 ? (
            <Table label="Reconciliations" items={items} columns={COLUMNS} idOf={({ id }) => id} />
          ) : (
            <div class="padded muted">
              <p>
                <Message text={none} />
              </p>
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

interface DialogProps {
  source: string;
  hasTenants: boolean;
  tenant: string | undefined;
  onClose: () => void;
}

function ReconcileDialog({ source, hasTenants, tenant: shown, onClose }: DialogProps) {
  const [tenant, setTenant] = useState(shown);
  const [since, setSince] = useState<string>();
  const [until, setUntil] = useState<string>();
  const [dryRun, setDryRun] = useState(false);
  const run = () =>
    post(`sources/${source}/reconcile`, { tenant, since, until, dryRun }).then(
      () => 'Reconciliation is queued.',
    );
  return (
    <Dialog title={`Reconcile ${source}`} onClose={onClose} confirm={{ label: 'Reconcile', run }}>
      <p class="muted">
        Lists the provider's events and stores those that never arrived. With no times, it goes on from where
        the last run without times ended. With only Until, it begins at the source's first start.
      </p>
      {hasTenants && (
        <Field label="Tenant">
          <TextInput label="Tenant" hint="All tenants" value={tenant} onChange={setTenant} />
        </Field>
      )}
      <div class="field-row">
        <TimeInput label="From" value={since} onChange={setSince} />
        <TimeInput label="Until" value={until} onChange={setUntil} />
      </div>
      <Checkbox label="Only count; store nothing" checked={dryRun} onChange={setDryRun} />
    </Dialog>
  );
}
