import type { Command } from 'commander';
import type { Retirement, SecretItem } from '../../admin/routes/secrets.js';
import type { SourceItem } from '../../admin/routes/sources.js';
import {
  ago,
  apiPath,
  confirm,
  connect,
  futureTime,
  localTime,
  operatorCommand,
  print,
  readSecret,
  report,
  SECRET_AS_ARGUMENT,
  reportPage,
  type Columns,
  type CommonOptions,
} from './kit/index.js';
import { chooseSource, listSources, withSource, type SourceOptions } from './sources.js';

const COLUMNS: Columns<SecretItem & { source: string }> = {
  source: ({ source }) => source,
  id: ({ id }) => id,
  state: ({ state }) => state,
  added: ({ createdAt }) => localTime(createdAt),
  expires: ({ expiresAt }) => localTime(expiresAt),
  'last used': ({ lastUsedAt }) => ago(lastUsedAt) ?? 'never',
};

const UNREADABLE =
  "An unreadable secret cannot be decrypted with the gateway's HOOKKEEP_ENCRYPTION_KEY, so requests that match no " +
  'other get 503. Set the key that it was stored with, or add the secret again and retire this one.';

export function addSecretCommands(program: Command): void {
  const group = program
    .command('secrets')
    .description('list, add and retire signing secrets, without a restart');

  operatorCommand(group, 'list', 'list secrets and when each was last used; never their values', [
    'secrets list billing',
  ])
    .argument('[source]')
    .option('-s, --source <name>', 'the same as the argument')
    .action(async (given: string | undefined, options: SourceOptions) => {
      const api = await connect(options);
      const only = given ?? options.source;
      const sources = only ? [await chooseSource(api, only)] : (await listSources(api)).items;
      const items = sources.flatMap(({ name, secrets }) =>
        secrets.map((secret) => ({ source: name, ...secret })),
      );
      reportPage(options, { items, nextCursor: null }, COLUMNS, 'There are no secrets.');
      if (items.some(({ state }) => state === 'unreadable')) print(UNREADABLE, process.stderr);
    });

  const adding = operatorCommand(group, 'add', 'store a secret, read from a prompt or standard input', [
    'secrets add billing',
    'secrets add billing --expires 7d < secret.txt',
  ]);
  withSource(adding)
    .option('--expires <time>', 'when it stops verifying: 7d (from now) or ISO', futureTime)
    .allowExcessArguments()
    .action(async (given: string | undefined, options: SourceOptions & { expires?: string }) => {
      if (adding.args.length > 1) throw new Error(SECRET_AS_ARGUMENT);
      const api = await connect(options);
      const { name } = await chooseSource(api, given ?? options.source, takesRequests);
      const body = { value: await readSecret(name), expiresAt: options.expires };
      const secret = await api.post<SecretItem>(apiPath`/api/sources/${name}/secrets`, body);
      report(options, secret, () => [
        `Added ${secret.id} to ${name}. Every process takes it up within seconds.`,
        `To see what it would bring back: hookkeep rejects recover ${name} --dry-run`,
      ]);
    });

  operatorCommand(group, 'retire', 'refuse a secret from now on, whether it is stored or in the config', [
    'secrets retire billing config-5e1f09ab42',
  ])
    .argument('<source>')
    .argument('<id>', 'as `hookkeep secrets list` shows it')
    .option('-y, --yes', 'do not ask first, even for the last live one')
    .action(retire);
}

async function retire(source: string, id: string, options: CommonOptions & { yes?: boolean }): Promise<void> {
  const api = await connect(options);
  const { secrets, needsNoSecret } = await chooseSource(api, source);
  const ids = [id, ...(secrets.find((secret) => secret.id === id)?.sameAs ?? [])];
  const live = secrets.filter(({ state }) => state === 'live');
  if (!needsNoSecret && live.length > 0 && live.every((secret) => ids.includes(secret.id))) {
    print(`This is the last live secret of ${source}: without it, every request is refused.`, process.stderr);
    if (!options.yes) await confirm();
  }
  const reply = await api.delete<Retirement>(apiPath`/api/sources/${source}/secrets/${id}`);
  report(options, reply, () => [
    `Retired ${reply.retired.join(' and ')}. Every process stops accepting it within seconds.`,
    secrets.some((secret) => ids.includes(secret.id) && secret.origin === 'config') &&
      'It can now be removed from the config.',
  ]);
}

const takesRequests = ({ provider }: SourceItem) => provider !== undefined;
