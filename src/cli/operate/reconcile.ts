import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { Page } from '../../admin/kit/index.js';
import type { ReconciliationItem } from '../../admin/routes/reconciliations.js';
import {
  ago,
  apiPath,
  connect,
  localTime,
  operatorCommand,
  print,
  report,
  reportPage,
  withLimit,
  withTenant,
  withTimeRange,
  type AdminClient,
  type Columns,
  type CommonOptions,
  type Lines,
  type TimeOptions,
} from './kit/index.js';

const POLL_MS = 250;

/** Outside a terminal, progress is a line this often. Nor is a shorter wait for a worker worth a word. */
const QUIET_MS = 2000;

const GAP_REASONS = {
  history: "the provider's list does not reach that far back",
  retention: 'that is older than `retention.keys`, so handled events would look new',
};

const COLUMNS: Columns<ReconciliationItem> = {
  id: ({ id }) => id,
  created: ({ createdAt }) => ago(createdAt),
  source: ({ source }) => source,
  tenant: ({ tenant }) => tenant,
  trigger: ({ trigger, dryRun }) => (dryRun ? 'dry run' : trigger),
  state: stateOf,
  listed: ({ listed }) => listed,
  known: ({ known }) => known,
  recovered: ({ recovered }) => recovered,
  problem: ({ error, gaps, unreadable }) =>
    error ??
    (gaps.length > 0 ? 'a span was too old to list' : unreadable > 0 ? `${unreadable} unreadable` : ''),
};

/** "complete" is kept for a run that listed all that it was asked for. */
function stateOf({ state, resumable, window, gaps }: ReconciliationItem): string {
  if (state === 'complete') return !window ? 'skipped' : gaps.length > 0 ? 'partial' : state;
  return resumable ? `${state}, resumable` : state;
}

type ReconcileOptions = CommonOptions & TimeOptions & { tenant?: string; dryRun?: boolean; resume?: string };

export function addReconcileCommands(program: Command): void {
  const reconcile = operatorCommand(program, 'reconcile', 'ask the provider for events that never arrived', [
    'reconcile billing',
    'reconcile billing --since 7d --dry-run',
    'reconcile shop --tenant acme',
    'reconcile billing --resume <id>',
  ]);
  withTimeRange(withTenant(reconcile))
    .argument('<source>', 'the source to reconcile')
    .option('--dry-run', 'only count; change nothing')
    .addOption(
      new Option('--resume <id>', 'go on with an incomplete run that had times of its own').conflicts([
        'since',
        'until',
        'dryRun',
      ]),
    )
    .action(async (source: string, options: ReconcileOptions) => {
      const api = await connect(options);
      const run = await follow(api, (await start(api, source, options)).id);
      report(options, run, () => outcome(run));
      const unfinished = await api.get<Page<ReconciliationItem>>('/api/reconciliations', {
        source,
        tenant: options.tenant,
        resumable: 'true',
      });
      print(unfinished.items.map(offerToResume), process.stderr);
      if (run.error) throw new Error(`The run is incomplete: ${run.error}`);
    });

  withLimit(
    withTenant(
      operatorCommand(program, 'reconciliations', 'list the latest runs of reconciliation', [
        'reconciliations billing',
        'reconciliations --tenant acme',
      ]),
    ),
  )
    .argument('[source]', 'only this source')
    .action(
      async (source: string | undefined, options: CommonOptions & { tenant?: string; limit: number }) => {
        const api = await connect(options);
        const page = await api.list<ReconciliationItem>(
          '/api/reconciliations',
          { source, tenant: options.tenant },
          options.limit,
        );
        reportPage(options, page, COLUMNS, 'There are no runs.');
      },
    );
}

async function start(api: AdminClient, source: string, options: ReconcileOptions) {
  const { tenant, since, until, dryRun, resume } = options;
  if (!resume)
    return api.post<{ id: string }>(apiPath`/api/sources/${source}/reconcile`, {
      tenant,
      since,
      until,
      dryRun,
    });
  const run = await api.get<ReconciliationItem>(apiPath`/api/reconciliations/${resume}`);
  if (run.source !== source) throw new Error(`That run is of the source "${run.source}".`);
  if (tenant && run.tenant !== tenant) throw new Error(`That run is not of the tenant "${tenant}".`);
  return api.post<{ id: string }>(apiPath`/api/reconciliations/${resume}/resume`);
}

export function offerToResume({ id, source, tenant, since, until }: ReconciliationItem): string {
  const times = [
    tenant && `of ${tenant}`,
    since && `from ${localTime(since)}`,
    until && `until ${localTime(until)}`,
  ]
    .filter(Boolean)
    .join(' ');
  return `The run ${times} is unfinished, so events may still be missing. To go on: hookkeep reconcile ${source} --resume ${id}`;
}

/** Shows progress on standard error until the run has ended. The run does not depend on this process. */
async function follow(api: AdminClient, id: string): Promise<ReconciliationItem> {
  const { stderr } = process;
  let shown = { text: '', at: Date.now() };
  try {
    for (;;) {
      const run = await api.get<ReconciliationItem>(`/api/reconciliations/${id}`);
      if (run.state !== 'running') return run;
      const text = run.startedAt
        ? `So far: ${counts(run)}`
        : 'Waiting for a worker, or for an earlier run to end';
      const isDue = (stderr.isTTY && run.startedAt) || Date.now() - shown.at > QUIET_MS;
      if (isDue && text !== shown.text) {
        if (stderr.isTTY) stderr.write(`\r\x1b[K${text}`);
        else print(text, stderr);
        shown = { text, at: Date.now() };
      }
      await sleep(POLL_MS);
    }
  } finally {
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  }
}

function outcome(run: ReconciliationItem): Lines {
  const { window, gaps, error, listedBy } = run;
  const span = ({ since, until }: NonNullable<typeof window>) => `${localTime(since)} to ${localTime(until)}`;
  return [
    window
      ? `From ${span(window)}`
      : !error && gaps.length === 0 && 'There was nothing to list. To go further back, pass --since.',
    [...new Set(gaps.map((gap) => `Not listed, from ${span(gap)}: ${GAP_REASONS[gap.reason]}.`))],
    `${listedBy} ${counts(run)}`,
  ];
}

function counts({ listed, known, recovered, unreadable, dryRun }: ReconciliationItem): string {
  const show = (count: number) => count.toLocaleString('en-US');
  return [
    `listed ${show(listed)}`,
    `${show(known)} known`,
    `${show(recovered)} ${dryRun ? 'would be recovered' : 'recovered'}`,
    ...(unreadable > 0 ? [`${show(unreadable)} unreadable`] : []),
  ].join('; ');
}
