import type { ObjectId } from 'mongodb';
import { findPage, narrowed, type Paging } from '../../db/scan.js';
import type { EventDoc } from '../events.js';
import { IDEMPOTENCY_KEY, idempotencyKeyOf } from '../idempotency-key.js';
import {
  AS_LISTED,
  eventScan,
  findEvents,
  findEventSummary,
  type EventFilter,
  type EventSummary,
} from '../search.js';
import type { Archive } from './archive.js';
import { mentions } from './mentions.js';
import { termOf } from './terms.js';
import { anywhere, asWholeValue, payloadHolds } from './text.js';

/** How a text can match an event, the most exact first. */
export const MATCHES = ['id', 'externalId', 'resource', 'account', 'mentions', 'value', 'text'] as const;
export type Match = (typeof MATCHES)[number];

export interface Hit {
  event: EventSummary;
  matchedBy: Match;
}

/** The matches that an index gives at once, the most exact first. `ids` are events that the text names, whatever the filter says but their tenant. */
export async function lookUp(
  archive: Archive,
  text: string,
  ids: ObjectId[],
  filter: EventFilter & Paging,
  { inPayloads = true } = {},
) {
  const byId = async () =>
    (await Promise.all(ids.map((id) => findEventSummary(archive.store, id)))).filter(
      (doc): doc is EventSummary => doc !== null && (filter.tenant ?? doc.tenant) === doc.tenant,
    );
  const byField = async (field: 'externalId' | 'resource' | 'mentions') =>
    (filter[field] ?? text) === text ? (await findEvents(archive, { ...filter, [field]: text })).docs : [];

  const ways = ['id', 'externalId', 'resource', ...(inPayloads ? (['mentions'] as const) : [])] as const;
  const found = await Promise.all(ways.map((way) => (way === 'id' ? byId() : byField(way))));
  const hits = new Map<string, Hit>();
  for (const [at, matchedBy] of ways.entries()) {
    for (const event of found[at]!) {
      if (!hits.has(event._id.toHexString())) hits.set(event._id.toHexString(), { event, matchedBy });
    }
  }
  return [...hits.values()].slice(0, filter.limit);
}

/** Reads the events, newest first, for every kind of match. A page ends in time, with a cursor to go on. */
export async function readThrough(archive: Archive, text: string, filter: EventFilter & Paging) {
  const [term, inside, whole] = [termOf(text) ?? '', anywhere(text), asWholeValue(text)];
  const isKey = IDEMPOTENCY_KEY.test(text);
  async function matchOf(doc: EventDoc): Promise<Match | undefined> {
    if (isKey && idempotencyKeyOf(doc) === text) return 'id';
    const field = (['externalId', 'resource', 'account'] as const).find((name) => doc[name] === text);
    if (field || !doc.body) return field;
    if (await mentions(archive, doc, term)) return 'mentions';
    if (!(await payloadHolds(archive, doc, inside))) return undefined;
    return (await payloadHolds(archive, doc, whole)) ? 'value' : 'text';
  }
  const matches = new Map<string, Match>();
  const scan = narrowed(await eventScan(archive, filter, { steady: true }), async (doc: EventDoc) => {
    const match = await matchOf(doc);
    if (match) matches.set(doc._id.toHexString(), match);
    return match !== undefined;
  });
  const page = await findPage<EventSummary>(scan, filter, AS_LISTED);
  const hitOf = (event: EventSummary): Hit => ({ event, matchedBy: matches.get(event._id.toHexString())! });
  return { ...page, docs: page.docs.map(hitOf) };
}
