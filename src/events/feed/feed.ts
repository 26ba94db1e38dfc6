import type { ObjectId } from 'mongodb';
import { firstIdAt } from '../../db/ids.js';
import { STRETCH, typeCondition } from '../../db/scan.js';
import type { Store } from '../../db/store.js';
import { matchesType } from '../../plugin/type-pattern.js';
import { EVENT_STATES, events, type EventDoc } from '../events.js';
import { findEvent } from '../search.js';
import { isPlaceLost, watchInserts, type Inserted } from './inserts.js';
import { idsOf, withPast, type Place } from './place.js';

const READ_AT_ONCE = 50;

/** A reader hears something at least this often, and so can tell a quiet feed from a dead one. */
const MARK_EVERY_MS = 5000;

/** An event that is sent to us is stored well within this time of the one in its id. */
const STORED_WITHIN_MS = 60_000;

/** Processes' clocks follow the database's more closely than this. */
const CLOCKS_AGREE_MS = 1000;

export interface FeedFilter {
  source?: string[] | undefined;
  /** Types, or `prefix*`. */
  type?: string[] | undefined;
  tenant?: string | undefined;
}

export interface FeedRequest extends FeedFilter {
  cursor?: Place | undefined;
  since?: Date | undefined;
  until?: Date | undefined;
  follow: boolean;
}

/** `at` is how far the feed has come. */
export interface Step {
  place: Place;
  at: Date;
  event?: EventDoc;
  /** Nothing more is stored now. */
  current?: true;
  /** The oplog no longer reaches the cursor. Events received since this time are read again, and older ones are not. */
  gap?: Date;
}

/** What was received since `since`, by id, and then whatever is stored from the start on, by commit. */
export async function* readFeed(
  store: Store,
  request: FeedRequest,
  ended: () => boolean,
): AsyncGenerator<Step> {
  const { cursor = {}, since, until, follow } = request;
  const startedAt = store.clock.now();
  // The stream's place first, so that nothing can be stored between the two.
  const present = until || (cursor.live && !store.isCluster) ? undefined : await presentPlace(store);
  let place: Place = { ...cursor, live: cursor.live ?? present };
  const end = () => firstIdAt(until ?? store.clock.after(CLOCKS_AGREE_MS));
  if (since && firstIdAt(since).toHexString() < end().toHexString())
    place = withPast(place, firstIdAt(since), end());
  yield { place, at: timeOf(store, place) };

  for (;;) {
    for await (const step of readPast(store, request, place)) {
      yield step;
      if (ended()) return;
    }
    place = { live: place.live };
    if (until) return yield { place, at: until, current: true };
    try {
      for await (const step of readLive(store, request, place, present?.token, ended)) {
        ({ place } = step);
        yield step;
        if (!follow && (step.current || step.at > startedAt)) break;
      }
      return;
    } catch (error) {
      if (!isPlaceLost(error)) throw error;
      const gap = new Date(Math.min(place.live!.at, store.clock.ms()) - STORED_WITHIN_MS);
      place = withPast({ live: await presentPlace(store) }, firstIdAt(gap), end());
      yield { place, at: gap, gap };
    }
  }
}

function timeOf(store: Store, { past, live }: Place): Date {
  return past ? idsOf(past).$gt.getTimestamp() : new Date(live?.at ?? store.clock.ms());
}

async function presentPlace(store: Store): Promise<Place['live']> {
  const inserts = watchInserts(store, undefined, 1);
  try {
    return (await inserts.next()).live;
  } finally {
    await inserts.close();
  }
}

async function* readPast(store: Store, filter: FeedFilter, { past, live }: Place): AsyncGenerator<Step> {
  const { source, type, tenant } = filter;
  const wanted = {
    state: { $in: EVENT_STATES },
    tenant,
    source: source && { $in: source },
    $or: type?.map((pattern) => ({ type: typeCondition(pattern) })),
  };
  const options = { hint: '_id_', sort: { _id: 1 } } as const;
  const passing = (id: ObjectId): Step => {
    past = { ...past!, after: id.toHexString() };
    return { place: { past, live }, at: id.getTimestamp() };
  };
  while (past) {
    // A stretch at a time, so that a search for something rare still reports its progress.
    const edge = await events(store).findOne(
      { _id: idsOf(past) },
      { ...options, projection: { _id: 1 }, skip: STRETCH },
    );
    for (let docs: EventDoc[] | undefined; !docs || docs.length === READ_AT_ONCE;) {
      docs = await events(store)
        .find({ ...wanted, _id: { ...idsOf(past), $lte: edge?._id } }, { ...options, limit: READ_AT_ONCE })
        .toArray();
      for (const event of docs) yield { ...passing(event._id), event };
    }
    if (!edge) return;
    yield passing(edge._id);
  }
}

/** A `mongos` also answers with nothing while its shards are still searching, so it must reach `presentToken` first. */
async function* readLive(
  store: Store,
  filter: FeedFilter,
  from: Place,
  presentToken: string | undefined,
  ended: () => boolean,
): AsyncGenerator<Step> {
  const inserts = watchInserts(store, from.live!.token);
  let [markedAt, wasCurrent, at] = [performance.now(), false, from.live!.at];
  try {
    while (!ended()) {
      const { live, event: inserted } = await inserts.next();
      const isCurrent = !inserted && (!store.isCluster || live.token >= presentToken!);
      if (inserted || isCurrent) ({ at } = live);
      const step = { place: { live: { token: live.token, at } }, at: new Date(at) };
      const event = inserted && matches(filter, inserted) && (await findEvent(store, inserted._id));
      const isNews = isCurrent && !wasCurrent;
      if (!event && !isNews && performance.now() - markedAt < MARK_EVERY_MS) continue;
      yield event ? { ...step, event } : isCurrent ? { ...step, current: true } : step;
      [markedAt, wasCurrent] = [performance.now(), isCurrent];
    }
  } finally {
    await inserts.close();
  }
}

function matches({ source, type, tenant }: FeedFilter, event: Inserted): boolean {
  return (
    (!source || source.includes(event.source)) &&
    (!tenant || tenant === event.tenant) &&
    (!type || type.some((pattern) => matchesType(pattern, event.type)))
  );
}
