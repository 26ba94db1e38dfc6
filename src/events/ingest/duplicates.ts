import {
  findNamesakes,
  findRecoveredCopy,
  hasTwin,
  knownEvents,
  refuseIfIdsAreShared,
  type KnownEvent,
} from './event-ids.js';
import { retireExternalId, type EventDoc } from '../events.js';
import type { Store } from '../../db/store.js';
import { FormerOwners } from './former-owner.js';
import { Unanswered } from './unanswered.js';
import type { Arrival, Receipt } from './arrival.js';
import { asSeparateEvent, type NewEvent } from './describe.js';
import type { AnchoredEvent } from './split.js';
import { identifyStored, resembles } from './stored-identity.js';
import type { Identity } from '../../sources/scope.js';

export interface Entry {
  event: NewEvent;
  doc: EventDoc;
}

const duplicateOf = ({ _id }: Pick<EventDoc, '_id'>): Receipt => ({ result: 'duplicate', id: _id });
const differ = (a: Buffer | undefined, b: Buffer | undefined) => Boolean(a && b && !a.equals(b));
const hasLapsed = ({ keyExpiresAt }: KnownEvent, at: Date) => Boolean(keyExpiresAt && keyExpiresAt <= at);

const isSame = (stored: Pick<NewEvent, 'externalId' | 'twinKey'>, { externalId, twinKey }: NewEvent) =>
  stored.externalId === externalId || (twinKey !== undefined && stored.twinKey === twinKey);

/** From this many events on, a look-up costs less than the errors of inserting a request's repeat. */
const LARGE_BATCH = 100;

/** No `retrySpan` of the user's vouches for the guess. */
const isBareGuess = ({ guess, keyLifetimeMs }: NewEvent) => Boolean(guess) && !keyLifetimeMs;

/**
 * Tells a retry from a new event. `beforeInsert` and `afterClash` give a receipt for what must not be stored.
 * Otherwise the document is to be inserted, and they may have given it another id, and `repeatOf`.
 */
export class Duplicates {
  readonly #find: ReturnType<typeof knownEvents>;
  readonly #unanswered: Unanswered;
  readonly #formerOwners: FormerOwners;

  constructor(
    private readonly store: Store,
    private readonly hasFormerOwners: (source: string) => boolean,
  ) {
    this.#formerOwners = new FormerOwners(store);
    this.#find = knownEvents(store);
    this.#unanswered = new Unanswered(store);
  }

  /** The same bytes are to come once more if this request gets no 2xx, or if this is the listed copy of a webhook. */
  expectRetry({ origin, ending }: Arrival, entries: Entry[]): void {
    this.#unanswered.catchUp();
    const guesses = entries.filter(({ event }) => isBareGuess(event));
    if (guesses.length === 0) return;
    const note = () => {
      for (const { event, doc } of guesses)
        this.#unanswered.note(doc, event.externalId, doc._id, event.guess!.retrySpan);
    };
    if (origin === 'reconciled') note();
    else void ending?.().then((how) => how !== 'settled' && note());
  }

  /** If not, `beforeInsert` has nothing to do. */
  needsLookUp({ event, doc }: Entry): boolean {
    return Boolean(event.guess) || event.formerId !== undefined || this.hasFormerOwners(doc.source);
  }

  async beforeInsert(arrival: Arrival, entry: Entry): Promise<Receipt | undefined> {
    const { event, doc } = entry;
    const former =
      (await this.underFormerOwner(doc, event, doc.body as Buffer, doc.receivedAt)) ??
      (await this.underFormerId(doc, event, doc.receivedAt));
    if (former?.result === 'repeat') doc.repeatOf = former.id;
    else if (former) return former;
    // Waiting for the clash would put a repeat behind the events that came after it.
    const known = event.guess && (await this.#find(doc, doc.externalId));
    return known && this.#judgeGuess(arrival, entry, known);
  }

  /** Those of a large batch whose insert would clash. One is left to clash, since that waits until all are durable. */
  async foreseeClashes(entries: Entry[]): Promise<Set<Entry>> {
    if (entries.length < LARGE_BATCH) return new Set();
    const known = await Promise.all(entries.map(({ doc }) => this.#find(doc, doc.externalId)));
    return new Set(entries.filter((_, place) => known[place]).slice(1));
  }

  /** The unique index has refused the document. */
  async afterClash(arrival: Arrival, entry: Entry): Promise<Receipt | undefined> {
    const { event, doc } = entry;
    const isPlain = !doc.digest && !doc.keyExpiresAt && !event.reader;
    // Where tenants have ids of their own, the clash must be shown to be with the owner's.
    if (isPlain && !doc.idOwner && doc.origin !== 'published') return { result: 'duplicate' };
    const known = await this.#find(doc, doc.externalId);
    if (!known) {
      if (await hasTwin(this.store, doc, event.twinKey)) return { result: 'duplicate' };
      await refuseIfIdsAreShared(this.store, doc);
      return undefined;
    }
    if (isPlain) return duplicateOf(known);
    if (event.guess)
      return doc.externalId === event.externalId
        ? this.#judgeGuess(arrival, entry, known)
        : duplicateOf(known);
    if (hasLapsed(known, doc.receivedAt)) {
      await retireExternalId(this.store, known._id, doc);
      doc.occurrence = doc._id.toHexString();
      return undefined;
    }
    const mayBeOlder = event.reader?.provider.event.formerId ?? (doc.digest && !known.digest);
    const stored = mayBeOlder ? await identifyStored(this.store, event, known) : undefined;
    if (stored?.formerId === doc.externalId && !isSame(stored, event)) {
      // An earlier release gave this id to another event.
      doc.externalId += '~2';
      return undefined;
    }
    return differ(doc.digest, stored?.digest ?? known.digest)
      ? this.#conflict(entry, known)
      : duplicateOf(known);
  }

  async underFormerOwner(identity: Identity, event: NewEvent, bytes: Buffer | undefined, receivedAt: Date) {
    if (!this.hasFormerOwners(identity.source) || isBareGuess(event)) return undefined;
    const known = await this.#formerOwners.find(identity, event, bytes, receivedAt);
    return known && duplicateOf(known);
  }

  async underFormerId(identity: Identity, event: AnchoredEvent, receivedAt: Date) {
    if (event.formerId === undefined) return undefined;
    const known = await this.#find(identity, event.formerId);
    if (!known) return this.#underOtherHash(identity, event, receivedAt);
    if (hasLapsed(known, receivedAt)) return undefined;
    if (event.anchorId !== undefined) {
      const anchor = await this.#find(identity, event.anchorId);
      return anchor?.receivedAt.getTime() === known.receivedAt.getTime() ? duplicateOf(known) : undefined;
    }
    const stored = await identifyStored(this.store, event, known);
    if (stored ? !isSame(stored, event) : !resembles(event, known)) return undefined;
    // Other bytes that nothing has yet been stored for are kept, under the present id.
    if (differ(event.digest, stored?.digest)) return undefined;
    return isBareGuess(event) && known.keyExpiresAt
      ? ({ result: 'repeat', id: known._id } as const)
      : duplicateOf(known);
  }

  /** A former hash can cover what changes in a retry, as Zoom's tokens do, so that the retry does not give it. */
  async #underOtherHash(identity: Identity, event: NewEvent, receivedAt: Date) {
    if (event.guess || !event.keyLifetimeMs || !event.reader?.provider.event.formerId) return undefined;
    for (const known of await findNamesakes(this.store, identity, event)) {
      const stored = !hasLapsed(known, receivedAt) && (await identifyStored(this.store, event, known));
      if (stored && isSame(stored, event)) return duplicateOf(known);
    }
    return undefined;
  }

  async #conflict({ event, doc }: Entry, known: KnownEvent): Promise<Receipt> {
    const released = await this.#find(doc, asSeparateEvent(event).externalId);
    return released ? duplicateOf(released) : { result: 'conflict', id: known._id };
  }

  async #judgeGuess(arrival: Arrival, entry: Entry, first: KnownEvent): Promise<Receipt | undefined> {
    const { event, doc } = entry;
    const span = event.keyLifetimeMs ?? 0;
    const gap = doc.receivedAt.getTime() - first.receivedAt.getTime();
    if (first._id.equals(doc._id) || doc.origin === 'reconciled' || Math.abs(gap) < span)
      return duplicateOf(first);
    const copy = await (doc.origin === 'recovered'
      ? findRecoveredCopy(this.store, doc)
      : this.#takeRetry(arrival, entry));
    if (copy) return duplicateOf({ _id: copy });

    doc.repeatOf = first._id;
    // The user's span runs from the latest event, so that one holds the id.
    if (span > 0 && gap > 0) await retireExternalId(this.store, first._id, doc);
    else doc.externalId += `~${doc.recoveredFrom ?? doc._id.toHexString()}`;
    return undefined;
  }

  /** The event that this request is the awaited retry of. */
  async #takeRetry({ ending, spooled }: Arrival, { event, doc }: Entry) {
    // Of a sender that never retries, every second event of an outage would be taken for a retry.
    if (spooled) return undefined;
    const id = await this.#unanswered.take(doc, event.externalId);
    // Not if it hangs up again: a sender that never waits would have all its events dropped.
    const awaitAnother = () => this.#unanswered.note(doc, event.externalId, id!, event.guess!.retrySpan);
    if (id) void ending?.().then((how) => how === 'refused' && awaitAnother());
    return id;
  }
}
