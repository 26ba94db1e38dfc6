import type { Store } from '../../db/store.js';
import type { Candidate } from '../../queue/due.js';
import { isFinal, RELEASE } from '../../queue/outcome.js';
import type { Lease } from '../../queue/worker/lease.js';
import { waitsForPace } from '../../queue/worker/pacing.js';
import { claim, record, release } from '../../queue/worker/transitions.js';
import { Turns, type Holding } from '../../queue/worker/turns.js';
import { deliveryQueue, type DeliveryDoc } from '../deliveries.js';
import type { Settled } from './pull-work.js';

/** Of the bodies in one reply. The first item goes out whatever its size. */
export const REPLY_BYTES = 4 * 2 ** 20;

/** One scan falls short where many of its entries have one resource. */
const SCANS_A_CLAIM = 4;

/** It is consumers who hold the entries, and the scanner finds their keys in the database. */
const NOTHING: Holding = { keys: new Set(), tenants: new Map() };

/** A pull destination's lane of the queue. It claims on demand, where a worker's lane claims ahead. */
export class Stock {
  /** While this is false, a claim would find nothing. */
  mayHaveWork = false;
  #wakes = 0;
  readonly #turns: Turns;

  constructor(
    private readonly store: Store,
    private readonly destination: string,
    private readonly onWork: () => void,
  ) {
    this.#turns = Turns.of(store, deliveryQueue, destination);
  }

  wake(first?: Pick<Candidate, 'dueAt' | 'key'>): void {
    if (first) this.#turns.noticed(first);
    this.#wakes++;
    this.mayHaveWork = true;
    this.onWork();
  }

  /** Oldest first, as far as tenants' turns allow. Never call it twice at once. */
  async claim(count: number, lease: Lease): Promise<DeliveryDoc[]> {
    const docs: DeliveryDoc[] = [];
    try {
      for (let scans = 0; scans < SCANS_A_CLAIM && docs.length < count; scans++) {
        const bytes = docs.reduce((total, { size }) => total + size, 0);
        const { fitting, more } = await this.#scan(count - docs.length, bytes);
        if (fitting.length > 0) docs.push(...(await this.#claimFound(fitting, lease)));
        if (!more) break;
      }
    } catch (error) {
      // The next claim meets the same failure, and these can still go out.
      if (docs.length === 0) throw error;
    }
    return docs;
  }

  /** With `more`, another scan can add to this reply. What has only come in meanwhile is left to the next. */
  async #scan(count: number, bytesSoFar: number) {
    const wakes = this.#wakes;
    const { found, more } = await this.#turns.next(count, NOTHING, count);
    let bytes = bytesSoFar;
    const fitting = found.filter(({ size }, at) => (bytes += size) <= REPLY_BYTES || at + bytesSoFar === 0);
    const isFull = fitting.length < found.length;
    this.mayHaveWork = more || isFull || this.#wakes > wakes;
    return { fitting, more: more && !isFull };
  }

  async #claimFound(fitting: Candidate[], lease: Lease): Promise<DeliveryDoc[]> {
    const { store } = this;
    try {
      const docs = await claim(store, deliveryQueue, this.destination, fitting, lease);
      const waits = await waitsForPace(store, deliveryQueue, docs);
      await this.record([...waits].map(([doc, forMs]) => ({ doc, outcome: { kind: 'snooze', forMs } })));
      return docs.filter((doc) => !waits.has(doc));
    } catch (error) {
      // Part of the claim may have landed.
      release(store, deliveryQueue, this.destination, fitting, lease).catch(() => {});
      throw error;
    }
  }

  /** False if another process had recorded an outcome for each of them. */
  async record(settled: Settled[]): Promise<boolean> {
    if (settled.length === 0) return false;
    const writes = settled.map(({ doc, outcome }) => ({ _id: doc._id, lease: doc.lease!, outcome }));
    const recorded = await record(this.store, deliveryQueue, this.destination, writes);
    for (const { doc, outcome } of settled) {
      if (outcome.kind === 'release') this.#turns.handedBack(doc);
      else this.#turns.finished(doc);
    }
    if (settled.some(({ doc, outcome }) => doc.key || !isFinal(outcome))) this.wake();
    return recorded > 0;
  }

  release(docs: DeliveryDoc[]): Promise<boolean> {
    return this.record(docs.map((doc) => ({ doc, outcome: RELEASE })));
  }
}
