import type { Settings } from '../config/resolve.js';
import type { SourceSettings } from '../config/source.js';
import { byHome, homesOf } from '../db/shards/homes.js';
import { insertUnlessKnown, isDuplicateKey, SharedWrites } from '../db/shared-writes.js';
import type { Store } from '../db/store.js';
import { events, namesRoutedAhead, routesAhead, type EventDoc } from '../events/events.js';
import type { Routed, SourceGate } from '../handlers/event-work.js';
import type { Overseer } from '../handlers/overseer.js';
import { groupsOf } from '../queue/group.js';
import type { Wakeups } from '../queue/wakeups.js';
import type { Logger } from '../telemetry/logger.js';
import { repeat } from '../telemetry/repeat.js';
import { choose, ENDPOINTS, hasFilters, type Choice } from './choice.js';
import { deliveries, newDelivery, type DeliveryDoc } from './deliveries.js';
import { createAudience } from './endpoints/audience.js';
import { beginBroadcasts } from './endpoints/broadcasts.js';
import { flagBacklog } from './flag-backlog.js';
import { OwnRuns } from './own-runs.js';

const LOOK_EVERY_MS = 500;
const BATCH_SIZE = 500;
/** Filters read bodies, all of a batch's at once. */
const FILTERED_BATCH_SIZE = 32;

const NOWHERE: Routed = { passes: true, forwarded: false, filteredFrom: [] };

type Chosen = Choice & { event: EventDoc; beginsBroadcast: boolean };

export interface RoutingDeps {
  store: Store;
  settings: Settings;
  wakeups: Wakeups;
  gate: SourceGate;
  log: Logger;
  overseer?: Overseer | undefined;
}

/** A retry's deliveries were made before its first attempt, and retention may have removed them since. */
const isFirstRun = ({ state, replay, failures, postponedMs }: EventDoc) =>
  (state === 'pending' || state === 'running') && !replay && !failures && !postponedMs;

/**
 * Makes each event's deliveries: before its handlers run, or ahead of the queue where it waits for other events'
 * handlers. Both can happen to one event, and the unique index on deliveries keeps one copy.
 */
export function createRouter({ store, settings, wakeups, gate, log, overseer }: RoutingDeps) {
  function announce(docs: DeliveryDoc[]): void {
    for (const name of new Set(docs.map(({ destination }) => destination))) wakeups.emit('deliveries', name);
  }

  const inserts = new SharedWrites<DeliveryDoc, boolean>(async (docs) => {
    const inserted = await insertUnlessKnown(deliveries(store), docs);
    announce(docs);
    return inserted;
  });

  const audienceOf = createAudience(store);
  const ownRuns = new OwnRuns();

  /** Its `send` has each endpoint's own lane. */
  async function chooseFor(source: SourceSettings, event: EventDoc, isNew: boolean): Promise<Chosen> {
    const lanes = await audienceOf(source, event);
    const isBroadcast = Boolean(source.toEndpoints && event.broadcast);
    const choice = await choose(
      { store, settings, overseer },
      source,
      event,
      isNew,
      isBroadcast || lanes.length > 0,
    );
    const send = choice.send.flatMap((name) => (name === ENDPOINTS ? lanes : name));
    return { event, beginsBroadcast: isBroadcast && choice.send.includes(ENDPOINTS), ...choice, send };
  }

  async function route(source: SourceSettings, event: EventDoc): Promise<Routed> {
    if (source.forward.length === 0 && !source.toEndpoints && !source.filter) return NOWHERE;
    ownRuns.note(event);
    const choice = await chooseFor(source, event, event.unrouted !== false && isFirstRun(event));
    if (choice.beginsBroadcast) await beginBroadcasts(store, [event]);
    await Promise.all(choice.send.map((name) => inserts.add(newDelivery(event, name, store.clock.now()), 0)));
    return choice;
  }

  /** A clash stops the insert, and the rest are dated anew: none may be due before an earlier one of its resource. */
  async function routeInOrder(batch: Chosen[]): Promise<void> {
    const targets = batch.flatMap(({ send }) => send.map((destination) => ({ destination })));
    const eventId = { $in: batch.map(({ event }) => event._id) };
    const known = await deliveries(store)
      .find({ eventId, ...homesOf(store, 'deliveries', targets) }, { hint: 'event' })
      .project<DeliveryDoc>({ _id: 0, eventId: 1, destination: 1 })
      .toArray();
    const made = new Set(known.map((doc) => doc.eventId.toHexString() + doc.destination));
    const now = store.clock.now();
    const missing = batch.flatMap(({ event, send }) =>
      send
        .filter((name) => !made.has(event._id.toHexString() + name))
        .map((name) => newDelivery(event, name, now)),
    );
    try {
      if (missing.length > 0) await deliveries(store).insertMany(missing);
      announce(missing);
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      await routeInOrder(batch);
    }
  }

  /** What a filter stops here, or throws on, is left to the event's own run, which asks again. */
  async function routeBatch(source: SourceSettings, batch: EventDoc[]): Promise<void> {
    const chosen = await Promise.all(batch.filter(isFirstRun).map((event) => chooseFor(source, event, true)));
    await routeInOrder(chosen);
    await beginBroadcasts(
      store,
      chosen.flatMap(({ event, beginsBroadcast }) => (beginsBroadcast ? event : [])),
    );
    const kept = new Map(chosen.map(({ event, filteredFrom }) => [event, filteredFrom]));
    const groups = groupsOf(batch, (event) => String(kept.get(event) ?? ''));
    const writes = groups
      .flatMap((group) => byHome(store, 'events', group))
      .map(({ home, docs: alike }) => {
        const filteredFrom = kept.get(alike[0]!) ?? [];
        // A write to a running event would abort its handler's transaction, so its outcome clears the flag.
        const filter = {
          _id: { $in: alike.map(({ _id }) => _id) },
          state: { $ne: 'running' as const },
          unrouted: true,
          ...home,
        };
        const $set = { unrouted: false, ...(filteredFrom.length > 0 && { filteredFrom }) };
        return { updateMany: { filter, update: { $set }, hint: '_id_' } };
      });
    await events(store).bulkWrite(writes, { writeConcern: { w: 1, journal: false } });
  }

  async function routeWaiting(source: SourceSettings, stopped: AbortSignal): Promise<void> {
    const options = hasFilters(source, settings)
      ? { projection: { attempts: 0 }, batchSize: FILTERED_BATCH_SIZE, hint: 'unrouted' }
      : { projection: { body: 0, headers: 0, attempts: 0 }, batchSize: BATCH_SIZE, hint: 'unrouted' };
    const front = ownRuns.frontIfFast(source.name);
    const cursor = events(store)
      .find({ unrouted: true, source: source.name, dueAt: front && { $lte: front } }, options)
      .sort({ dueAt: 1, _id: 1 });
    try {
      while (!stopped.aborted && (await cursor.hasNext())) {
        await gate.refresh();
        if (gate.isClosed(source.name) || (!front && ownRuns.frontIfFast(source.name))) return;
        await routeBatch(source, cursor.readBufferedDocuments());
      }
    } finally {
      await cursor.close();
    }
  }

  /** Until the function that it gives is called. */
  function routeAhead(): () => Promise<void> {
    const sources = [...settings.sources.values()].filter(routesAhead);
    if (sources.length === 0) return async () => {};
    const stopping = new AbortController();
    const busy = new Map<string, Promise<void>>();
    let hasFlagged = false;

    const looking = repeat('look for events to forward', LOOK_EVERY_MS, log, async () => {
      if (!hasFlagged) await flagBacklog(store, namesRoutedAhead(settings), stopping.signal);
      hasFlagged = true;
      const waiting = new Set(
        await events(store).distinct('source', { unrouted: true }, { hint: 'unrouted' }),
      );
      for (const source of sources) {
        const { name } = source;
        if (!waiting.has(name) || busy.has(name) || gate.isClosed(name)) continue;
        const routing = routeWaiting(source, stopping.signal)
          .catch((err: unknown) =>
            log.warn({ err, source: name }, 'could not make deliveries, and will try again'),
          )
          .finally(() => busy.delete(name));
        busy.set(name, routing);
      }
    });
    return async () => {
      stopping.abort();
      await looking.stop();
      await Promise.all(busy.values());
    };
  }

  return { route, routeAhead };
}
