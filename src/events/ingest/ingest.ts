import type { ClientSession } from 'mongodb';
import { deleteBodies, LARGEST_INLINE_BODY, saveBody, type BodyRef } from '../../db/bodies.js';
import { insertEventInSession, type EventDoc } from '../events.js';
import { bindNonce } from '../nonces.js';
import type { Store } from '../../db/store.js';
import type { Metrics } from '../../telemetry/metrics.js';
import type { Arrival, Receipt } from './arrival.js';
import type { NewEvent } from './describe.js';
import { Duplicates, type Entry } from './duplicates.js';
import { InsertLines, resourcesOf, type Line } from './insert-lines.js';
import type { Accepted } from './inspect.js';
import { refusal, type Refusal } from '../../requests/refusal.js';
import { toDocument } from './to-document.js';
import { Turns } from './turns.js';
import type { SourceSettings } from '../../config/source.js';
import { identityOf, type Identity, type Scope } from '../../sources/scope.js';
import type { Tenants } from '../../sources/tenants/index.js';
import { storedTerms } from '../find/terms.js';

export type { Receipt } from './arrival.js';

/** Spooled requests keep their order whatever their resources, since the first under an id must get it. */
const SPOOL_LINE = 'spool';

interface IngestDeps {
  store: Store;
  metrics: Metrics;
  sources: ReadonlyMap<string, SourceSettings>;
  tenants: Pick<Tenants, 'tenantOfAccount'>;
  hasFormerOwners: (source: string) => boolean;
  nonceLifetimeMs: number;
  onStored: (source: string) => void;
  /** Whether the source's deliveries are made without waiting for its handlers. */
  routesAhead: (source: string) => boolean;
}

/** The one door by which events are stored, whether they were sent, polled, recovered or published. */
export class Ingest {
  readonly #queueing = new Turns();
  readonly #lines: InsertLines;
  readonly #duplicates: Duplicates;

  constructor(private readonly deps: IngestDeps) {
    this.#lines = new InsertLines(deps.store);
    this.#duplicates = new Duplicates(deps.store, deps.hasFormerOwners);
  }

  /**
   * Resolves once every event is durable, with a receipt for each. If it rejects, some may be stored.
   * A resource's events are queued in the order of the list, and of the calls.
   */
  async store(arrival: Arrival, newEvents: NewEvent[]): Promise<Receipt[]> {
    const { source, origin, session } = arrival;
    const now = this.deps.store.clock.now();
    const owned = Object.assign({}, arrival, this.#identityOf(arrival));
    const entries = newEvents.map((event, place) => ({ event, doc: toDocument(owned, event, place, now) }));
    this.#duplicates.expectRetry(arrival, entries);

    const only = entries.length === 1 ? entries[0] : undefined;
    const receipts =
      only && this.#queueing.areOver && !this.#needsPreparing(arrival, only)
        ? [await this.#queue(arrival, only, this.#lines.lineFor(owned, only.doc, 1), false)]
        : await this.#prepareAndQueue(owned, entries);

    const stored = receipts.filter(({ result }) => result === 'stored').length;
    if (stored < receipts.length)
      this.deps.metrics.duplicates.inc({ source, origin }, receipts.length - stored);
    if (stored > 0) this.deps.metrics.stored.inc({ source, origin }, stored);
    if (stored > 0 && !session) this.deps.onStored(source);
    return receipts;
  }

  /** Stores what `inspect` accepted, unless its signature was already used for another event. */
  async storeRequest(arrival: Arrival, accepted: Accepted): Promise<Receipt[] | Refusal> {
    const replayed = accepted.nonce === undefined ? undefined : await this.bindNonce(arrival, accepted);
    return (
      replayed ?? this.store(Object.assign({}, arrival, { secretId: accepted.secret.id }), accepted.events)
    );
  }

  /** Ties a single-use signature to its event. Gives a refusal if it came with another. */
  async bindNonce(scope: Scope, { nonce, events: [first] }: Pick<Accepted, 'nonce' | 'events'>) {
    if (nonce === undefined || !first) return undefined;
    const { store, nonceLifetimeMs } = this.deps;
    const binding = { externalId: first.externalId, expiresAt: store.clock.after(nonceLifetimeMs) };
    if (await bindNonce(store, this.#identityOf(scope), nonce, binding)) return undefined;
    return refusal('bad_signature', 'signed', 'the signature was already used for another event');
  }

  /** For dry runs: whether `store` would find the event under the id of an earlier release, or under an earlier owner. */
  async isStoredUnderFormerId(
    scope: Scope,
    event: NewEvent,
    receivedAt = this.deps.store.clock.now(),
    bytes = event.json,
  ): Promise<boolean> {
    const identity = this.#identityOf(scope);
    const known =
      (await this.#duplicates.underFormerOwner(identity, event, bytes, receivedAt)) ??
      (await this.#duplicates.underFormerId(identity, event, receivedAt));
    return known?.result === 'duplicate';
  }

  /** What came to a tenant's URL is that tenant's, whatever the config says when the spool gives it. */
  #identityOf({
    source,
    tenant,
    origin,
    copied,
  }: Scope & Partial<Pick<Arrival, 'origin' | 'copied'>>): Identity {
    const configured = origin === 'webhook' && !copied ? undefined : this.deps.sources.get(source);
    return identityOf(configured ?? { name: source }, tenant);
  }

  async #prepareAndQueue(arrival: Arrival & Identity, entries: Entry[]): Promise<Receipt[]> {
    const { store } = this.deps;
    const turn = this.#queueing.take(
      arrival.spooled ? [SPOOL_LINE] : resourcesOf(entries.map(({ doc }) => doc)),
    );
    let batch: BodyRef | undefined;
    let storing: (Receipt | Promise<Receipt>)[];
    try {
      if (arrival.body && entries[0]?.event.json) batch = await saveBody(store, 'bodies', arrival.body);
      const known = await Promise.all(entries.map((entry) => this.#prepare(arrival, entry, batch)));
      const clashing = await this.#duplicates.foreseeClashes(entries.filter((_, place) => !known[place]));
      await turn.ready;
      const lineOf = ({ doc }: Entry) => this.#lines.lineFor(arrival, doc, entries.length);
      storing = entries.map(
        (entry, place) => known[place] ?? this.#queue(arrival, entry, lineOf(entry), clashing.has(entry)),
      );
    } finally {
      turn.end();
    }
    const receipts = await Promise.all(storing.map(async (receipt) => receipt));
    if (batch && !receipts.some(({ result }) => result === 'stored'))
      await deleteBodies(store, 'bodies', [batch.id]);
    return receipts;
  }

  /** Most webhooks do not, and go straight to the insert. */
  #needsPreparing(arrival: Arrival, entry: Entry): boolean {
    const { json, size } = entry.doc;
    return (
      json ||
      size > LARGEST_INLINE_BODY ||
      this.#goesByAccount(arrival, entry) ||
      this.#duplicates.needsLookUp(entry)
    );
  }

  #goesByAccount({ copied }: Arrival, { doc }: Entry): boolean {
    const source = this.deps.sources.get(doc.source);
    return Boolean(source?.provider && source.tenants === 'account' && !doc.idOwner && !copied);
  }

  /** All that takes time before the insert. Gives a receipt if there is nothing to insert. */
  async #prepare(arrival: Arrival, entry: Entry, batch: BodyRef | undefined): Promise<Receipt | undefined> {
    const known = await this.#duplicates.beforeInsert(arrival, entry);
    if (known) return known;
    const { doc } = entry;
    if (this.#goesByAccount(arrival, entry) && doc.account !== undefined)
      doc.tenant = await this.deps.tenants.tenantOfAccount(doc.source, doc.account);
    if (entry.event.erased) return undefined;
    const apart =
      doc.size > LARGEST_INLINE_BODY
        ? await saveBody(this.deps.store, 'bodies', doc.body as Buffer, { session: arrival.session })
        : undefined;
    doc.body = apart ?? doc.body;
    doc.batch = batch;
    doc.bodyIds = (apart ?? batch) && [apart, batch].flatMap((body) => body?.id ?? []);
    return undefined;
  }

  async #queue(arrival: Arrival, entry: Entry, line: Line, wouldClash: boolean): Promise<Receipt> {
    const { doc } = entry;
    doc.terms &&= storedTerms(this.deps.store.sealer, doc.terms);
    doc.dueAt &&= this.deps.store.clock.now();
    doc.unrouted = (doc.state === 'pending' && this.deps.routesAhead(doc.source)) || undefined;
    // Within a transaction a body is not visible yet; retention sweeps up what no event uses.
    if (arrival.session) return this.#insertInSession(doc, arrival.session);

    const bytes = Math.min(doc.size, LARGEST_INLINE_BODY);
    for (let skip = wouldClash; skip || !(await line.add(doc, bytes)); skip = false) {
      const known = await this.#duplicates.afterClash(arrival, entry);
      if (!known) continue;
      if (doc.body && !Buffer.isBuffer(doc.body))
        await deleteBodies(this.deps.store, 'bodies', [(doc.body as BodyRef).id]);
      return known;
    }
    return { result: 'stored', id: doc._id };
  }

  async #insertInSession(doc: EventDoc, session: ClientSession): Promise<Receipt> {
    const id = await insertEventInSession(this.deps.store, doc, session);
    return id.equals(doc._id) ? { result: 'stored', id } : { result: 'duplicate', id };
  }
}
