import { readSignature, signMessage } from './crypto.js';
import { keyFormat } from './keys.js';
import type { WebhookRequest } from './request.js';
import type { Algorithm, Message, Scheme } from './scheme.js';
import { toDate } from './time.js';

type TimestampUnit = 'seconds' | 'milliseconds' | 'iso';

interface HeaderSchemeOptions {
  /** The header that holds the signature, or several, separated by commas, semicolons or spaces. Given a list, any of them may. */
  header: string | string[];
  /** What comes before each signature, such as `sha256=`. Entries without it are skipped. */
  prefix?: string;
  algorithm?: Exclude<Algorithm, 'token'>;
  encoding?: 'hex' | 'base64' | 'base64url';
  /** A public key is raw bytes for Ed25519 and DER for ECDSA, in this encoding; or PEM. */
  secretEncoding?: 'utf8' | 'hex' | 'base64';
  /** The signed time: a header of its own, or the entry of the signature header that starts with `prefix`. */
  timestamp?: ({ header: string } | { prefix: string }) & { unit?: TimestampUnit };
  /** What `sign` puts between entries. */
  separator?: string;
  /** The signed text, from `{body}`, `{timestamp}`, `{url}`, `{method}` and `{header:<name>}`. */
  signed?: string;
  /** The ways in which the sender may have written `{url}`. `sign` uses the first. */
  urlVariants?: (url: string) => string[];
  /** Rewrites a secret before it is decoded, or throws to refuse it. */
  prepareSecret?: (secret: string) => string;
}

/** The usual scheme: a signature of the body, and perhaps of a time, in a header. */
export function headerScheme(options: HeaderSchemeOptions): Scheme {
  const { prefix = '', algorithm = 'hmac-sha256', encoding = 'hex', secretEncoding = 'utf8' } = options;
  const { timestamp, separator = ',', signed = '{body}' } = options;
  const { urlVariants = (url) => [url], prepareSecret = (secret) => secret } = options;
  const names = [options.header].flat().map((name) => name.toLowerCase());
  const timeHeader = timestamp && 'header' in timestamp ? timestamp.header.toLowerCase() : undefined;
  const timePrefix = timestamp && 'prefix' in timestamp ? timestamp.prefix : undefined;
  const unit = timestamp?.unit ?? 'seconds';
  if (!timestamp && signed.includes('{timestamp}')) {
    throw new Error('`signed` has {timestamp}, so `timestamp` must say where the time is');
  }
  const message = compileTemplate(signed);
  const signsUrl = signed.includes('{url}');
  const keys = keyFormat(algorithm, secretEncoding);

  return {
    decodeSecret: (secret) => keys.decodeSecret(prepareSecret(secret)),
    generateSecret: keys.generateSecret,
    signsUrl,

    claims(request) {
      const value = names
        .map((name) => request.headers[name])
        .filter(Boolean)
        .join(',');
      if (!value) return [];
      const time = timeHeader
        ? request.headers[timeHeader]
        : timePrefix && entriesAfter(timePrefix, value)[0];
      const signatures = entriesAfter(prefix, value).map((text) => readSignature(algorithm, text, encoding));
      const messages = signsUrl
        ? [...new Set(urlVariants(request.url))].map((url) => message({ ...request, url }, time ?? ''))
        : [message(request, time ?? '')];
      return [{ signatures, messages, timestamp: timestamp && readTime(time, unit) }];
    },

    sign(request, secret, now) {
      const time = writeTime(now, unit);
      const headers = { ...request.headers, ...(timeHeader && { [timeHeader]: time }) };
      const text = message({ ...request, headers, url: urlVariants(request.url)[0]! }, time);
      const signature = signMessage(algorithm, keys.signingKey(prepareSecret(secret)), text);
      const value = (timePrefix ? timePrefix + time + separator : '') + prefix + signature.toString(encoding);
      return { ...request, headers: { ...headers, [names[0]!]: value } };
    },
  };
}

function entriesAfter(prefix: string, value: string): string[] {
  // A prefix such as `v1,` or `HMAC ` holds a separator of its own.
  const entries = /[\s,;]/.test(prefix) ? value.split(prefix).slice(1) : undefined;
  if (entries) return entries.map((entry) => entry.split(/[\s,;]/, 1)[0]!);
  return value
    .split(/[\s,;]+/)
    .filter((entry) => entry.startsWith(prefix))
    .map((entry) => entry.slice(prefix.length));
}

function compileTemplate(template: string): (request: WebhookRequest, time: string) => Message {
  const pieces = template.split(/(\{[^{}]*\})/).filter(Boolean);
  const parts = pieces.map((piece): ((request: WebhookRequest, time: string) => string | Buffer) => {
    if (!/^\{.*\}$/.test(piece)) return () => piece;
    const name = piece.slice(1, -1);
    if (name === 'timestamp') return (_, time) => time;
    if (name === 'body' || name === 'url' || name === 'method') return (request) => request[name];
    if (!name.startsWith('header:')) throw new Error(`the signed text has an unknown placeholder, ${piece}`);
    const header = name.slice('header:'.length).toLowerCase();
    // Node reads header bytes as Latin-1.
    return (request) => Buffer.from(request.headers[header] ?? '', 'latin1');
  });
  return (request, time) => parts.map((part) => part(request, time));
}

function readTime(text: string | undefined, unit: TimestampUnit): Date {
  if (!text) return new Date(NaN);
  if (unit === 'iso') return toDate(text) ?? new Date(NaN);
  return new Date(Number(text) * (unit === 'seconds' ? 1000 : 1));
}

function writeTime(now: Date, unit: TimestampUnit): string {
  if (unit === 'iso') return now.toISOString();
  return String(unit === 'seconds' ? Math.floor(now.getTime() / 1000) : now.getTime());
}
