import { z } from 'zod';
import type { Settings } from '../../config/resolve.js';
import { LARGEST_BODY_SIZE } from '../../config/source.js';
import type { Store } from '../../db/store.js';
import { copyFields, copyOf, storeCopy, type Copy } from '../../events/feed/copy.js';
import { readFeed, type FeedRequest } from '../../events/feed/feed.js';
import { cursorOf, cursorSchema } from '../../events/feed/place.js';
import type { Ingest } from '../../events/ingest/ingest.js';
import { findEvent } from '../../events/search.js';
import type { Tenants } from '../../sources/tenants/index.js';
import type { Logger } from '../../telemetry/logger.js';
import { describeError } from '../kit/errors.js';
import {
  flag,
  configuredSource,
  found,
  objectId,
  OperatorError,
  route,
  tenantFilter,
  text,
  timeRange,
  type Route,
} from '../kit/index.js';

/** Each holds one of the database connections that intake also uses. */
const FEEDS_AT_ONCE = 32;

export interface FeedLine {
  cursor: string;
  at: string;
  event?: Copy | undefined;
  current?: true | undefined;
  gap?: string | undefined;
}

interface FeedDeps {
  store: Store;
  settings: Settings;
  log: Logger;
  ingest: Ingest;
  tenants: Tenants;
  /** Aborted when the gateway begins to stop. */
  stopping: AbortSignal;
  /** Under `hookkeep dev`. */
  takesCopies: boolean;
}

const list = text.transform((joined) => joined.split(','));

export function feedRoutes(deps: FeedDeps): Route[] {
  const { store, stopping } = deps;
  let feeds = 0;

  async function* lines(request: FeedRequest, hungUp: AbortSignal) {
    feeds++;
    try {
      for await (const { place, event, ...step } of readFeed(
        store,
        request,
        () => hungUp.aborted || stopping.aborted,
      ))
        yield `${JSON.stringify({ cursor: cursorOf(place), ...step, event: event && (await copyOf(deps, event)) })}\n`;
    } catch (error) {
      yield `${JSON.stringify(describeError(error, deps.log).body)}\n`;
    } finally {
      feeds--;
    }
  }

  return [
    route({
      method: 'get',
      path: '/api/events/feed',
      scope: 'payloads',
      summary:
        'Events as JSON lines, in the order in which they are stored, each with a cursor that skips nothing',
      query: {
        source: list
          .pipe(z.array(configuredSource(deps).transform(({ name }) => name)))
          .optional()
          .describe('One, or several joined by commas.'),
        type: list.optional().describe('A type or a prefix that ends in `*`, or several joined by commas.'),
        tenant: tenantFilter,
        ...timeRange,
        cursor: cursorSchema.optional().describe('Of the last line that was dealt with.'),
        follow: flag.default(false).describe('Stay open for new events.'),
      },
      plain: ['follow'],
      reply: 'application/x-ndjson',
      handle({ query, signal }) {
        if (!query.until && !store.supportsTransactions)
          throw new OperatorError(
            'conflict',
            'Following events needs a replica set, and this MongoDB server is standalone. A span with `until` needs none.',
          );
        if (feeds >= FEEDS_AT_ONCE)
          throw new OperatorError('unavailable', `This process already serves ${FEEDS_AT_ONCE} feeds.`);
        return { content: lines(query, signal) };
      },
    }),
    route({
      method: 'get',
      path: '/api/events/:id/copy',
      scope: 'payloads',
      summary: 'One event, as the feed gives it',
      params: { id: objectId },
      reply: z.object(copyFields),
      handle: async ({ params: { id } }) => copyOf(deps, found(await findEvent(store, id), 'such event')),
    }),
    route({
      method: 'post',
      path: '/api/events/copies',
      scope: 'admin',
      summary: "Store another gateway's event as verified. Only under `hookkeep dev`",
      body: copyFields,
      // Base64, and room for the headers.
      maxBodySize: 1.5 * LARGEST_BODY_SIZE,
      unlogged: Object.keys(copyFields).filter(
        (name) => name !== 'id' && name !== 'source',
      ) as (keyof Copy)[],
      audited: false,
      reply: z.object({ id: z.string(), duplicate: z.boolean() }),
      handle({ body }) {
        if (!deps.takesCopies)
          throw new OperatorError('conflict', 'Only `hookkeep dev` takes events that it has not verified.');
        return storeCopy(deps, body);
      },
    }),
  ];
}
