import { ObjectId } from 'mongodb';
import { z } from 'zod';
import type { SourceSettings, WebhookSource } from '../../config/source.js';
import { OperatorError } from '../../telemetry/operator-error.js';
import type { Found } from '../../db/scan.js';
import type { Settings } from '../../config/resolve.js';

export const text = z.string('expected one value, as text').min(1, 'is empty').max(1024);

/** As it is pasted, with white space around it. */
export const searched = z.string('expected one value, as text').trim().min(1, 'is empty').max(1024);

export const flag = z.stringbool('expected true or false');

export const tenantFilter = text.optional().describe("Only this tenant's.");

export const objectId = z
  .string('expected one value, as text')
  .regex(/^[\da-f]{24}$/i, 'expected 24 hex digits, as this API gave them')
  .transform((hex) => new ObjectId(hex));

export const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: 'expected a time with its zone, such as 2027-02-01T14:00:00Z (in a URL, + is %2B)',
  })
  .transform((iso) => new Date(iso));

export const timeRange = {
  since: time.optional().describe('From this time on.'),
  until: time.optional().describe('Before this time.'),
};

export const dryRun = z.boolean().default(false).describe('Only count; change nothing.');

/** What every bulk action takes. */
export const planned = {
  dryRun,
  plan: z
    .string('expected the plan that a dry run gave')
    .regex(/^[\da-f]{32}$/, 'expected the plan that a dry run gave')
    .optional()
    .describe('From the dry run of this request. Only what that counted is acted on, and only once.'),
};

export const plan = z.string().optional().describe('Of a dry run. Send it back with the same request.');

export const bulkCounts = z.object({ matched: z.int(), plan });

/** An empty list is refused, since it is more often a mistake than a wish to match nothing. */
export const ids = z
  .union([z.array(z.string()), z.string().transform((list) => list.split(','))], {
    error: 'expected a list of ids',
  })
  .pipe(z.array(objectId).min(1, 'is empty').max(1000, 'takes at most 1,000'))
  .optional()
  .describe("Up to 1,000 of the gateway's own ids: a list, or joined by commas.");

/** Gives a bulk action's filter if it names a `lane`, a tenant or ids: a forgotten filter must not reach everything. */
export function withinOne<Filter extends Record<string, unknown>>(lane: string, filter: Filter): Filter {
  if (filter[lane] || filter.tenant || filter.ids) return filter;
  throw new OperatorError('bad_request', `${lane}: required`);
}

/** One of `values`, or several joined by commas. */
export function someOf<const Value extends string>(values: readonly Value[]) {
  const one = `(${values.join('|')})`;
  const expected = `expected ${values.join(', ')}, or several joined by commas`;
  return z
    .string(expected)
    .regex(new RegExp(`^${one}(,${one})*$`), expected)
    .transform((list) => [...new Set(list.split(','))] as Value[]);
}

export const noSuchSource = ({ sources }: Settings, name: string) =>
  `no source is named "${name}"; the config has ${[...sources.keys()].join(', ')}`;

/** The name of a configured source, which the handler gets as its settings. */
export function configuredSource({ settings }: { settings: Settings }) {
  return text.transform((name, context): SourceSettings => {
    const source = settings.sources.get(name);
    if (!source) context.addIssue({ code: 'custom', message: noSuchSource(settings, name) });
    return source ?? z.NEVER;
  });
}

/** The same, for a source that takes requests. */
export function webhookSource(deps: { settings: Settings }) {
  return configuredSource(deps).transform((source, context): WebhookSource => {
    if (source.provider) return source;
    context.addIssue({
      code: 'custom',
      message: `"${source.name}" is an outbox, so it has no secrets or rejects`,
    });
    return z.NEVER;
  });
}

export const paging = {
  limit: z.coerce.number('expected a number from 1 to 1000').int().min(1).max(1000).default(100),
  cursor: objectId.optional().describe('The `nextCursor` of the page before.'),
};

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({
    items: z.array(item),
    nextCursor: z.string().nullable().describe('Null at the end. A page can be short, or empty, before it.'),
    read: z
      .int()
      .optional()
      .describe('How many payloads were read for this page, by a search that reads them.'),
    searchedTo: z.date().optional().describe('How far back such a search has come, unless it has ended.'),
  });
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
  read?: number | undefined;
  searchedTo?: string | undefined;
}

export function toPage<Doc, Item>({ docs, next, read }: Found<Doc>, view: (doc: Doc) => Item) {
  const searchedTo = read === undefined ? undefined : next?.getTimestamp();
  return { items: docs.map((doc) => view(doc)), nextCursor: next?.toHexString() ?? null, read, searchedTo };
}
