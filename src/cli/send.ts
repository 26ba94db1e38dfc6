import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringify } from 'node:querystring';
import { buffer } from 'node:stream/consumers';
import { readEnvironment } from '../config/environment.js';
import { resolveConfig } from '../config/resolve.js';
import type { WebhookSource } from '../config/source.js';
import { checkBaseUrl } from '../config/urls.js';
import { isSuccess, send as sendRequest } from '../outgoing/send.js';
import { messageOf } from '../plugin/errors.js';
import { valueAt } from '../plugin/fields.js';
import { unsignedRequest } from '../plugin/sample.js';
import { isLive } from '../sources/keyring.js';
import { localUrl } from './data-folder.js';
import { loadDotenv } from './dotenv.js';
import { readFixture, requestFor } from './fixture.js';
import { findLocalGateway } from './local-gateway.js';
import { printable } from './printable.js';
import { readSecret } from './operate/kit/read-secret.js';
import { accountOf, refuseOtherAccount, refuseWrongTenant, withAccount } from './send-as-tenant.js';
import { findConfig, importConfig, publicNames } from './project.js';

interface SendOptions {
  config?: string;
  file?: string;
  type?: string;
  tenant?: string;
  header?: string[];
  query?: string;
  url?: string;
  privateKey?: string;
}

export async function send(name: string, file: string | undefined, options: SendOptions): Promise<void> {
  loadDotenv(options.config);
  const note = options.url ? undefined : findLocalGateway().note;
  const configPath = findConfig(
    options.config ?? (note && existsSync(note.config) ? note.config : undefined),
  );
  loadDotenv(configPath);
  const { host, port, publicUrl } = readEnvironment();
  const config = await importConfig(configPath);
  const { sources } = resolveConfig(config);
  const source = sources.get(name);
  if (!source?.provider) {
    const names = publicNames(sources).join(', ');
    throw new Error(`No source with a public URL is named "${name}". The config has: ${names}.`);
  }

  const { tenant } = options;
  refuseWrongTenant(source, tenant);
  const hookPath = `/hooks/${name}${source.tenants === true ? `/${encodeURIComponent(tenant!)}` : ''}`;

  const noted = Number(process.env.PORT) ? undefined : note?.url;
  const base = options.url ? baseOf(options.url, name) : (noted ?? localUrl(host, port));
  const signedBase = publicUrl ?? base;
  const path = file ?? options.file;
  const content = path === undefined ? undefined : await readContent(path);
  const fixture = content && readFixture(content);
  const request = fixture ? requestFor(fixture) : { type: options.type, body: content, headers: {} };
  const query = options.query?.replace(/^\?/, '') ?? stringify(fixture?.query);
  const sample = {
    ...request,
    url: `${signedBase}${hookPath}${query && `?${query}`}`,
    headers: { ...request.headers, ...Object.fromEntries((options.header ?? []).map(parseHeader)) },
  };
  const now = new Date();
  let unsigned = unsignedRequest(source.provider, { ...sample, now });
  const account = tenant && (await accountOf(source, tenant));
  if (account && !content) unsigned = withAccount(source, unsigned, account, accountOption(config, name));
  if (account) refuseOtherAccount(source, unsigned, account);
  const secret = await signingSecret(source, options, path);
  const { method, url, headers, body } =
    secret === undefined ? unsigned : source.provider.scheme.sign(unsigned, secret, now);

  const target = base + url.slice(signedBase.length);
  const post = {
    method,
    headers: { ...headers, 'content-length': body.length },
    body,
    timeout: 70_000,
    maxBytes: 64 * 1024,
  };
  const { status, body: reply, error } = await sendRequest(new URL(target), post);
  if (!status)
    throw new Error(`Could not reach ${target} (${messageOf(error)}). Is \`hookkeep dev\` running?`);
  console.log(`${status} from ${target} ${printable(reply.toString())}`);
  if (status === 503)
    throw new Error(
      'It could not be stored now, and may be waiting in the spool. For the cause, see the log or run `hookkeep status`.',
    );
  if (!isSuccess(status)) throw new Error('It was refused. For the cause, run `hookkeep rejects explain`.');
  if (content)
    console.log('An id that is already stored is not handled again. For that, use `hookkeep replay`.');
}

/** The source's whole URL will do too, as that is the one people have at hand. */
function baseOf(url: string, name: string): string {
  // With an @ it may hold a password, and is not quoted.
  if (!/^https?:|@/i.test(url)) throw new Error(`--url takes an http:// or https:// URL, not "${url}".`);
  return checkBaseUrl('--url', url).replace(new RegExp(`(/hooks/${name}(/[^/]+)?)?/*$`), '');
}

async function readContent(path: string): Promise<Buffer> {
  if (path === '-') return buffer(process.stdin);
  if (!existsSync(path)) throw new Error(`There is no file at ${resolve(path)}.`);
  return readFileSync(path);
}

const accountOption = (config: unknown, name: string) => valueAt(config, `sources.${name}.options.account`);

async function signingSecret(
  source: WebhookSource,
  { privateKey, tenant }: SendOptions,
  file: string | undefined,
) {
  if (privateKey) return String(await readContent(privateKey));
  if (source.tenants !== true) return sharedSecret(source);
  if (file === '-') throw new Error("Standard input is for the tenant's secret, so give the body as a file.");
  const secret = (await readSecret(`${tenant} at ${source.name}`)).trim();
  if (secret || source.provider.scheme.issuer?.confirms) return secret || undefined;
  throw new Error(
    "Give the tenant's secret at the prompt or on standard input: a stored one is never given out.",
  );
}

/** `undefined` where the provider vouches for unsigned requests, and there is no secret to sign with. */
function sharedSecret({ name, secrets, provider }: WebhookSource): string | undefined {
  const live = secrets.filter((secret) => isLive(secret));
  const shared = live.find(({ key }) => Buffer.isBuffer(key));
  if (shared) return shared.value;
  const { issuer } = provider.scheme;
  if (issuer?.confirms) return undefined;
  if (secrets.length === 0 && !issuer)
    throw new Error(`"${name}" has no secret in the config, and a stored one is never given out.`);
  if (live.length === 0 && !issuer) throw new Error(`Every secret of "${name}" in the config has expired.`);
  throw new Error(
    `"${name}" verifies with a public key, which cannot sign. Make a key pair, list its public key ` +
      'under `secrets`, and pass the private one with --private-key (see docs/provider-setup.md).',
  );
}

function parseHeader(text: string): [string, string] {
  const [, name, value] = /^([^:\s]+):\s*(.*)$/.exec(text) ?? [];
  if (!name) throw new Error(`--header takes "Name: value", not "${text}".`);
  return [name, value!];
}
