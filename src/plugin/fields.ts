import { createHash } from 'node:crypto';
import type { HeaderMap } from './request.js';

/** A URL's parameters, less credentials. A repeated name is a list. */
export type Query = Readonly<Record<string, string | string[] | undefined>>;

/** One event, as a provider's field functions see it. */
export interface EventInput<Payload = unknown> {
  payload: Payload;
  /** Empty for a polled event, unless the listing supplies them. */
  headers: HeaderMap;
  /** Empty for a polled event. */
  query: Query;
  /** The request's, unless the event was split from a batch or polled. */
  method?: string | undefined;
  /** The event's own bytes: of a batch, its item. */
  body: Buffer;
}

/** Where a value is: a dotted path into the payload, a function, or a list of which the first found is taken. */
export type Field<Payload = unknown> =
  string | ((input: EventInput<Payload>) => unknown) | readonly Field<Payload>[];

export interface EventFields<Payload = unknown> {
  /** The duplicate key. A request without one is malformed; see `bodyHash` for senders that have none. */
  id: Field<Payload>;
  /**
   * Where `id` is a hash: the id or time within it that is new in each event and the same in a retry.
   * If none is found, the hash is a guess, and the same bytes again are an event with `repeatOf`.
   */
  uniqueBy?: Field<Payload>;
  /** What `id` was in the plugin's last release, so that the events stored then still block their retries. */
  formerId?: Field<Payload>;
  /** A second duplicate key, for a provider that can send one event in two forms with different ids. */
  twinKey?: Field<Payload>;
  type: Field<Payload>;
  account?: Field<Payload>;
  /** Events for one account and resource are handled one at a time. */
  resource?: Field<Payload>;
  /** Unix seconds or milliseconds, or date text. */
  occurredAt?: Field<Payload>;
  /** A number that orders a resource's events whose times are equal, or both missing. See `ranked`. */
  rank?: Field<Payload>;
  /** Where a resource fares differently with each recipient, as a mail does. Only their own events supersede. */
  recipient?: Field<Payload>;
  /** With `unsignedId`, what tells a duplicate from a conflict, where a retry's bytes can differ. See `payloadHash`. */
  content?: Field<Payload>;
}

export function readField<Payload>(field: Field<Payload> | undefined, input: EventInput<Payload>): unknown {
  if (typeof field === 'string') return valueAt(input.payload, field);
  if (typeof field === 'function') return field(input);
  for (const choice of field ?? []) {
    const value = readField(choice, input);
    if (isText(value) || value instanceof Date || isContentId(value)) return value;
  }
  return undefined;
}

function isText(value: unknown): value is string | number | bigint {
  return typeof value === 'string' ? value !== '' : typeof value === 'number' || typeof value === 'bigint';
}

/** Several fields as one value. It is found only if all of them are. */
export function joined<Payload>(separator: string, ...fields: Field<Payload>[]): Field<Payload> {
  return (input) => {
    const values = [];
    for (const field of fields) {
      const value = readField(field, input);
      if (!isText(value)) return undefined;
      values.push(value);
    }
    return values.join(separator);
  };
}

/** The place of a field's value among the steps of a life cycle. The values of a nested list share a step. */
export function ranked<Payload>(field: Field<Payload>, steps: (string | string[])[]): Field<Payload> {
  const ranks = new Map(steps.flatMap((step, rank) => [step].flat().map((value) => [value, rank])));
  return (input) => {
    const value = readField(field, input);
    return isText(value) ? ranks.get(String(value)) : undefined;
  };
}

export function valueAt(root: unknown, path: string): unknown {
  let value = root;
  for (const key of path.split('.')) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}

/** The first of these headers that is present. */
export function header(...names: string[]): (input: { headers: HeaderMap }) => string | undefined {
  const keys = names.map((name) => name.toLowerCase());
  return ({ headers }) => keys.map((key) => headers[key]).find(Boolean);
}

// A symbol, so that no payload can pass for a content id; registered, as a plugin can bring its own copy of this file.
const CONTENT_HASH = Symbol.for('hookkeep.contentId');

interface ContentId {
  readonly contentHash: string;
}

/** An id made from what was sent. Identical bytes can also be a new event: see `uniqueBy`. */
export function contentId(...parts: (string | Buffer | undefined)[]): ContentId {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${Buffer.byteLength(part ?? '')}:`).update(part ?? '');
  return { [CONTENT_HASH]: true, contentHash: `sha256:${hash.digest('hex')}` } as ContentId;
}

export function isContentId(value: unknown): value is ContentId {
  return typeof value === 'object' && value !== null && CONTENT_HASH in value;
}

/** A hash of the event's bytes, and of fields that are not among them, such as a type in a header. */
export function bodyHash<Payload>(...others: Field<Payload>[]): (input: EventInput<Payload>) => unknown {
  return (input) => {
    const values = others.map((field) => readField(field, input));
    return contentId(...values.map((value) => (isText(value) ? String(value) : '')), input.body);
  };
}

/** Like `bodyHash`, but of the payload, less the paths that change when it is retried. In a path, `*` is any key. */
export function payloadHash<Payload>({ without = [] }: { without?: string[] } = {}): Field<Payload> {
  const paths = without.map((path) => path.split('.'));
  return ({ payload }) => {
    if (typeof payload !== 'object' || payload === null) return undefined;
    const stable = entriesWithout(payload, paths).filter(([key]) => !without.includes(key));
    return contentId(JSON.stringify(stable.sort(([a], [b]) => (a < b ? -1 : 1))));
  };
}

function entriesWithout(parent: object, paths: string[][]): [string, unknown][] {
  return Object.entries(parent).flatMap(([key, value]): [string, unknown][] => {
    const below = paths.filter(([first]) => first === key || first === '*').map((path) => path.slice(1));
    if (below.some((path) => path.length === 0)) return [];
    const isCut = below.length > 0 && typeof value === 'object' && value !== null;
    return [[key, isCut ? Object.fromEntries(entriesWithout(value, below)) : value]];
  });
}
