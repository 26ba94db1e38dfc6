import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dismissal, Replay, ReplayProgress } from '../../admin/routes/queue.js';
import type { ReplayChoice } from '../../events/progress.js';
import {
  confirm,
  connect,
  counted,
  duration,
  localTime,
  operatorCommand,
  ownId,
  positiveNumber,
  print,
  progressLine,
  report,
  runBulk,
  withBulkFlags,
  withIds,
  type AdminClient,
  type BulkOptions,
} from './kit/index.js';
import { handlerLines, withReplayChoices } from './replay-choices.js';

type Filter = Record<string, string | undefined>;
type Options = BulkOptions & ReplayChoice & { ids?: string; rate?: number; wait?: boolean };

/** What sets one queue's commands apart from the other's. */
export interface QueueCommands {
  name: 'events' | 'deliveries';
  noun: string;
  lane: 'source' | 'destination';
  /** The words between `hookkeep` and `replay` or `dismiss`. */
  prefix: string;
  doneState: string;
  progressPath: string;
  replayExamples: string[];
  dismissExamples: string[];
  /** Without `states` there is no `--state`. */
  withFilters(command: Command, states?: string): Command;
  filterOf(options: never): Filter;
  /** The lane to replay, which can be implied where there is only one. */
  chooseLane(api: AdminClient, given: string | undefined): Promise<string | undefined>;
  /** A misspelt name must not pass for "there is nothing". */
  refuseUnknownLane(api: AdminClient, lane: string | undefined): Promise<void>;
  /** Says so if what is queued in the lane will wait. */
  warnIfHeld(api: AdminClient, lane: string): Promise<void>;
}

export function addQueueCommands(parent: Command, queue: QueueCommands): void {
  const { name, noun, lane, prefix, doneState } = queue;
  function add(verb: string, summary: string, examples: string[], states?: string): Command {
    const lines = ['<id>', ...examples].map((example) => `${prefix}${verb} ${example}`);
    const command = queue.withFilters(operatorCommand(parent, verb, summary, lines), states);
    const id = ownId(`For a ${lane}, use --${lane}.`);
    return withBulkFlags(withIds(command)).argument('[id]', `one ${noun}, in place of the filters`, id);
  }

  const states = `failed (the default), ${doneState}, ignored or pending`;
  const replay = add('replay', `queue one ${noun} again, or all that match`, queue.replayExamples, states);
  if (name === 'events') withReplayChoices(replay);
  replay
    .option('--rate <count>', `${name} a second (default: no limit)`, positiveNumber)
    .option('--wait', 'wait until each has had one attempt; exit with 1 unless all succeeded')
    .action((id: string | undefined, options: Options) =>
      id === undefined ? replayMatches(queue, options) : replayOne(queue, id, options),
    );
  add('dismiss', `give up on failed ${name}, so that their alert clears`, queue.dismissExamples).action(
    (id: string | undefined, options: Options) =>
      id === undefined ? dismissMatches(queue, options) : dismissOne(queue, id, options),
  );
}

const filterIn = (queue: QueueCommands, options: Options): Filter => ({
  ...queue.filterOf(options as never),
  ids: options.ids,
});

const whose = (lane: string | undefined, { tenant }: Filter) =>
  (lane ? ` of ${lane}` : '') + (tenant ? ` for the tenant ${tenant}` : '');

function refuseFilters(queue: QueueCommands, options: Options, message: string): void {
  if (options.dryRun || options.rate || Object.values(filterIn(queue, options)).some(Boolean))
    throw new Error(message);
}

async function replayOne(queue: QueueCommands, id: string, options: Options): Promise<void> {
  refuseFilters(queue, { ...options, dryRun: false }, 'With an id, replay takes no filter or --rate.');
  const api = await connect(options);
  const path = `/api/${queue.name}/${id}`;
  const entry = await api.get<Record<string, string>>(path);
  const choice = { fromStart: options.fromStart, handler: options.handler };
  const preview = await api.post<Replay>(`/api/${queue.name}/replay`, { ids: id, ...choice, dryRun: true });
  const lines = [
    `To replay: ${counted(preview.matched, queue.noun, queue.name)}.`,
    handlerLines(preview, choice),
  ];
  if (options.dryRun) return report(options, preview, () => [lines, 'Nothing was changed.']);
  // A script that names one event has said what it wants, so only a person is asked.
  const asks = Boolean(preview.handlers?.length) && process.stdin.isTTY && !options.yes;
  if (preview.handlers?.length) print(lines, process.stderr);
  if (asks) await confirm();
  const ifState = asks ? entry.state : undefined;
  const reply = await api.post<Replay & { held?: string }>(`${path}/replay`, { ...choice, ifState });
  report(
    options,
    reply,
    () => `${reply.held ? 'Held' : 'Queued'}. To see how it went: hookkeep ${queue.name} show ${id}`,
  );
  await queue.warnIfHeld(api, entry[queue.lane]!);
  if (options.wait) await follow(api, queue, { ids: id }, 1);
}

async function replayMatches(queue: QueueCommands, options: Options): Promise<void> {
  const { name, noun, doneState } = queue;
  const { rate, ids, fromStart, handler } = options;
  const api = await connect(options);
  const given = filterIn(queue, options);
  const isBounded = ids || given.tenant;
  const lane = isBounded ? given[queue.lane] : await queue.chooseLane(api, given[queue.lane]);
  if (!lane && !isBounded) throw new Error(`Give an id, or --${queue.lane} to replay many.`);
  const filter = { ...given, [queue.lane]: lane };
  const state = given.state ?? (ids ? undefined : 'failed');
  const adjective = state ? `${state.replaceAll(',', ' or ')} ` : '';

  const reply = await runBulk<Replay>(api, options, {
    path: `/api/${name}/replay`,
    body: { ...filter, rate, fromStart, handler },
    count: ({ matched }) => matched,
    preview: ({ matched, handlers }) => [
      `To replay: ${counted(matched, adjective + noun, adjective + name)}${whose(lane, given)}` +
        (rate && matched > 0
          ? `, at ${rate} a second (about ${duration(Math.ceil(matched / rate) * 1000)}).`
          : '.'),
      handlerLines({ matched, handlers }, options),
      state !== given.state && `To include those that succeeded, add --state ${doneState},failed.`,
    ],
    outcome: ({ replayed, lastDueAt }) =>
      `Queued ${counted(replayed, noun, name)}.${rate && lastDueAt ? ` The last is due at ${localTime(lastDueAt)}.` : ''}`,
  });
  if (lane) await queue.warnIfHeld(api, lane);
  if (reply && options.wait) await follow(api, queue, filter, reply.replayed);
}

/** Until each has had one attempt: a retry can be hours away. */
async function follow(api: AdminClient, queue: QueueCommands, filter: Filter, total: number): Promise<void> {
  const { name, noun, progressPath } = queue;
  const read = () => api.get<ReplayProgress>(progressPath, { ...filter, state: undefined });
  const progress = progressLine(total, 'handled');
  let standing = await read();
  for (; standing.queued > 0; standing = await read()) {
    progress.show(Math.max(total - standing.queued, 0));
    await sleep(500);
  }
  progress.show(total);
  progress.end();
  const { failed, retrying } = standing;
  if (failed + retrying > 0) {
    throw new Error(
      `Finished, with ${counted(failed, `failed ${noun}`, `failed ${name}`)} and ${retrying} waiting for a retry: ` +
        `hookkeep ${name} list --state failed,pending`,
    );
  }
  print('Finished.', process.stderr);
}

async function dismissOne(queue: QueueCommands, id: string, options: Options): Promise<void> {
  refuseFilters(queue, options, 'With an id, dismiss takes no filter or --dry-run.');
  const reply = await (await connect(options)).post<Dismissal>(`/api/${queue.name}/${id}/dismiss`);
  const undo = `hookkeep ${queue.prefix}replay ${id}`;
  report(options, reply, () => `Dismissed. Until it expires, it can still be replayed: ${undo}`);
}

async function dismissMatches(queue: QueueCommands, options: Options): Promise<void> {
  const { name, noun } = queue;
  const filter = filterIn(queue, options);
  const lane = filter[queue.lane];
  if (!lane && !filter.tenant && !filter.ids)
    throw new Error(`Give an id, or --${queue.lane} to dismiss many.`);
  const api = await connect(options);
  await queue.refuseUnknownLane(api, lane);
  await runBulk<Dismissal>(api, options, {
    path: `/api/${name}/dismiss`,
    body: filter,
    count: ({ matched }) => matched,
    preview: ({ matched }) =>
      `To dismiss: ${counted(matched, `failed ${noun}`, `failed ${name}`)}${whose(lane, filter)}. ` +
      'They become ignored, and then expire.',
    outcome: ({ dismissed }) => `Dismissed ${counted(dismissed, noun, name)}.`,
  });
}
