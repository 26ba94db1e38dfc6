import type { Command } from 'commander';
import type { AlertItem } from '../../admin/routes/alerts.js';
import type { DestinationItem } from '../../admin/routes/destinations.js';
import type { EncryptionStatus } from '../../admin/routes/encryption.js';
import type { ReconciliationItem } from '../../admin/routes/reconciliations.js';
import type { RejectGroups } from '../../admin/routes/rejects.js';
import type { Spools } from '../../admin/routes/spool.js';
import type { Stats, Traffic } from '../../admin/routes/stats.js';
import type { Page } from '../../admin/kit/index.js';
import {
  ago,
  connect,
  counted,
  operatorCommand,
  pastTime,
  report,
  table,
  type AdminClient,
  type CommonOptions,
} from './kit/index.js';
import { offerToResume } from './reconcile.js';
import { describeEncryption } from './rekey.js';
import { listSources } from './sources.js';

const SHOWN_ROWS = 8;

/** Longer than any worker takes to notice an event. */
const LONG_WAIT_MS = 60_000;

const NO_DATABASE = 'The database does not answer.';

type Status = Awaited<ReturnType<typeof readStatus>>;

export function addStatusCommand(program: Command): void {
  operatorCommand(program, 'status', 'show the health of the gateway on one screen', [
    'status',
    'status --check',
  ])
    .option('--check', 'exit with 1 if anything needs attention')
    .action(async (options: CommonOptions & { check?: boolean }) => {
      const api = await connect(options);
      const spool = await api.get<Spools>('/api/spool');
      const status = await readStatus(api, spool).catch((error: unknown) => {
        if (!spool.databaseUp)
          report(options, { problems: [NO_DATABASE, ...spoolLines(spool)], spool }, () => [
            NO_DATABASE,
            spoolLines(spool),
          ]);
        throw error;
      });
      const problems = problemsIn(status);
      const troubled = status.destinations.slice(0, SHOWN_ROWS);
      report(options, { problems, ...status }, () => [
        problems.length === 0
          ? 'Nothing needs attention.'
          : ['Needs attention:', problems.map((line) => `  ${line}`)],
        describeEncryption(status.encryption),
        '',
        table(status.sources, {
          source: ({ name, paused }) => (paused ? `${name} (paused)` : name),
          'accepted 1h': ({ lastHour }) => lastHour.accepted,
          'refused 1h': ({ lastHour }) => lastHour.rejected,
          waiting: ({ events }) => events && events.pending + events.running,
          failed: ({ events }) => events?.failed,
          finished: ({ events }) => events && events.processed + events.ignored,
          'last accepted': ({ lastAcceptedAt }) => ago(lastAcceptedAt) ?? 'never',
        }),
        troubled.length > 0 && [
          '',
          table(troubled, {
            destination: ({ name }) => name,
            state: ({ state }) => state,
            waiting: ({ deliveries }) => deliveries.pending + deliveries.running,
            failed: ({ deliveries }) => deliveries.failed,
            delivered: ({ deliveries }) => deliveries.delivered,
          }),
          status.destinations.length > SHOWN_ROWS && 'For the rest: hookkeep destinations',
        ],
      ]);
      if (options.check && problems.length > 0) process.exitCode = 1;
    });
}

async function readStatus(api: AdminClient, spool: Spools) {
  const [configured, stats, traffic, refusals, alerts, destinations, encryption, runs] = await Promise.all([
    listSources(api),
    api.get<Stats>('/api/stats'),
    api.get<Traffic>('/api/traffic'),
    api.get<RejectGroups>('/api/rejects/groups', { since: pastTime('1h'), limit: 1000 }),
    api.list<AlertItem>('/api/alerts', { status: 'firing' }, 1000),
    api.get<Page<DestinationItem>>('/api/destinations'),
    api.get<EncryptionStatus>('/api/encryption'),
    api.list<ReconciliationItem>('/api/reconciliations', { resumable: 'true' }, 100),
  ]);
  const sum = (counts: number[] = []) => counts.reduce((total, count) => total + count, 0);
  const sources = configured.items.map((source) => {
    const { accepted, duplicate, rejected } = traffic.sources[source.name] ?? {};
    const recovered = refusals.items.map((group) => (group.source === source.name ? group.recovered : 0));
    const lastHour = {
      accepted: sum(accepted),
      duplicate: sum(duplicate),
      rejected: sum(rejected),
      recovered: sum(recovered),
    };
    return { ...source, ...stats.sources[source.name], lastHour };
  });
  const unconfigured = Object.entries(stats.sources)
    .filter(([name]) => !sources.some((source) => source.name === name))
    .map(([name, counts]) => ({ name, ...counts }));
  return {
    alerts: alerts.items,
    sources,
    unconfigured,
    destinations: destinations.items,
    encryption,
    spool,
    unfinishedRuns: runs.items,
  };
}

function spoolLines({ items }: Spools): string[] {
  return items.flatMap(({ dir, host, requests, refusals, oldestAt, full, troubles }) => {
    const waiting = `It holds ${counted(requests, 'request')} and ${counted(refusals, 'refusal')}, the first from ${ago(oldestAt)}.`;
    const facts = [
      ...(requests + refusals > 0 ? [waiting] : []),
      ...(full ? ['It is full.'] : []),
      ...troubles,
    ];
    return facts.length > 0 ? `The spool ${dir} on ${host}: ${facts.join(' ')}` : [];
  });
}

function problemsIn(status: Status): string[] {
  const { spool, alerts, sources, unconfigured, destinations, encryption, unfinishedRuns } = status;
  // What an alert already says is not said twice.
  const alerted = (name: string, ...kinds: AlertItem['kind'][]) =>
    alerts.some(({ kind, source, destination }) => kinds.includes(kind) && (source ?? destination) === name);
  const ofSources = sources.flatMap(({ name, paused, waitingSince, events, lastHour, secrets }) => [
    paused && `${name} is paused: hookkeep resume ${name}`,
    !paused &&
      waitingSince &&
      !alerted(name, 'backlog_old') &&
      Date.now() - Date.parse(waitingSince) > LONG_WAIT_MS &&
      `${name} has a backlog, whose oldest event fell due ${ago(waitingSince)}. Is a worker running?`,
    events?.failed &&
      !alerted(name, 'events_failed') &&
      `${name} has ${counted(events.failed, 'failed event')}: hookkeep events list -s ${name} --state failed`,
    lastHour.rejected - lastHour.recovered > lastHour.accepted + lastHour.duplicate + lastHour.recovered &&
      !alerted(name, 'verification_failing') &&
      `${name} refused most requests in the last hour: hookkeep rejects explain -s ${name}`,
    secrets.some(({ state }) => state === 'unreadable') &&
      `${name} has a stored secret that cannot be decrypted, so senders get 503: check HOOKKEEP_ENCRYPTION_KEY`,
  ]);
  return [
    ...alerts.map(
      ({ source, destination, message, since }) =>
        `Alert for ${source ?? destination}, ${ago(since)}: ${message}`,
    ),
    encryption.missing.length > 0 &&
      !alerts.some(({ kind }) => kind === 'encryption_key_missing') &&
      'Handling has stopped: check HOOKKEEP_ENCRYPTION_KEY',
    ...(alerted('(spool)', 'spool_stuck') ? [] : spoolLines(spool)),
    ...ofSources,
    ...unfinishedRuns.map(offerToResume),
    ...unconfigured.map(
      ({ name, events: { pending, running } }) =>
        pending + running > 0 &&
        `${name} is no longer configured, and has ${counted(pending + running, 'unhandled event')}.`,
    ),
    ...destinations.map(
      ({ name, state }) =>
        state !== 'ok' &&
        !alerted(name, 'destination_failing', 'destination_disabled') &&
        `The destination ${name} is ${state}: hookkeep destinations`,
    ),
  ].filter((problem) => typeof problem === 'string');
}
