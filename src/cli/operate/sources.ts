import type { Command } from 'commander';
import type { Page } from '../../admin/kit/index.js';
import type { SourceItem } from '../../admin/routes/sources.js';
import type { Stats } from '../../admin/routes/stats.js';
import {
  ago,
  apiPath,
  connect,
  operatorCommand,
  report,
  reportPage,
  type AdminClient,
  type Columns,
  type CommonOptions,
} from './kit/index.js';

export interface SourceOptions extends CommonOptions {
  source?: string;
}

export const listSources = (api: AdminClient) => api.get<Page<SourceItem>>('/api/sources');

/** As an argument or as a flag, since the commands that list take the flag. */
export function withSource(command: Command): Command {
  return command
    .argument('[source]', 'needed unless only one source fits')
    .option('-s, --source <name>', 'the same as the argument');
}

/** The source that was named, or else the only one that `fits`. */
export async function chooseSource(
  api: AdminClient,
  name: string | undefined,
  fits = (_source: SourceItem) => true,
) {
  const { items } = await listSources(api);
  const names = (sources: SourceItem[]) => sources.map((source) => source.name).join(', ');
  if (name !== undefined) {
    const named = items.find((source) => source.name === name);
    if (!named) throw new Error(`No source is named "${name}". The config has: ${names(items)}.`);
    return named;
  }
  const fitting = items.some(fits) ? items.filter(fits) : items;
  if (fitting.length > 1) throw new Error(`Name a source with --source: ${names(fitting)}.`);
  return fitting[0]!;
}

/** For a search that found nothing: a misspelt name must not pass for that. A removed source may still have events. */
export async function refuseUnknownSource(api: AdminClient, name: string | undefined): Promise<void> {
  if (name !== undefined && !Object.hasOwn((await api.get<Stats>('/api/stats')).sources, name))
    await chooseSource(api, name);
}

export function addSourceCommands(program: Command): void {
  operatorCommand(program, 'sources', 'list the sources and their URLs', ['sources']).action(
    async (options: CommonOptions) => {
      const columns: Columns<SourceItem> = {
        source: ({ name }) => name,
        provider: ({ provider }) => provider ?? 'outbox',
        url: ({ url, path }) => url ?? path,
        handling: ({ paused }) => (paused ? 'paused' : 'on'),
        'last accepted': ({ lastAcceptedAt }) => ago(lastAcceptedAt),
        handlers: ({ handlers }) => handlers.join(' ') || undefined,
        forward: ({ forward }) => forward.join(' ') || undefined,
      };
      const page = await listSources(await connect(options));
      if (page.items.some(({ filter }) => filter)) columns.filter = ({ filter }) => filter;
      reportPage(options, page, columns, []);
    },
  );

  const switches = [
    [
      'pause',
      "stop handling and forwarding a source's events; intake goes on",
      'is paused. Events are still stored, but neither handled nor forwarded. Handlers and deliveries that are under way finish.',
    ],
    ['resume', "handle and forward a paused source's events again", 'is handling events again.'],
  ] as const;
  for (const [verb, description, outcome] of switches) {
    withSource(operatorCommand(program, verb, description, [`${verb} billing`])).action(
      async (given: string | undefined, options: SourceOptions) => {
        const api = await connect(options);
        const named = given ?? options.source;
        // A source that has left the config can still be paused, so `resume` lets the gateway judge the name.
        const name = verb === 'resume' && named ? named : (await chooseSource(api, named)).name;
        report(options, await api.post(apiPath`/api/sources/${name}/${verb}`), () => `${name} ${outcome}`);
      },
    );
  }
}
