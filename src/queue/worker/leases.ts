import { ObjectId, type Document } from 'mongodb';
import { withDeadline } from '../../db/deadline.js';
import type { Store } from '../../db/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { repeat, type Repeating } from '../../telemetry/repeat.js';
import { sweepHeartbeats, writeHeartbeat } from './heartbeats.js';
import { Lease, type LeaseLost } from './lease.js';

/** Frees the documents that match `lapsed`, and gives their number. */
type Reclaimer = (lapsed: Document) => Promise<number>;

/** Renews all of this process's leases with one heartbeat, and reclaims what dead processes held. */
export class Leases {
  readonly #worker = new ObjectId();
  readonly #open = new Set<Lease>();
  readonly #reclaimers = new Map<string, Reclaimer>();
  #loops: Repeating[] = [];
  #heartbeats = 0;
  #inContactSince = Infinity;
  #lastContact = -Infinity;

  constructor(
    private readonly store: Store,
    private readonly leaseMs: number,
    private readonly log: Logger,
  ) {}

  open(onLost: (reason: LeaseLost) => void): Lease {
    const lease = new Lease(this.leaseMs, onLost);
    this.#open.add(lease);
    return lease;
  }

  /** What is still stamped with it is reclaimed in time. */
  close(lease: Lease): void {
    lease.end();
    this.#open.delete(lease);
  }

  reclaimWith(name: string, reclaimer: Reclaimer): void {
    this.#reclaimers.set(name, reclaimer);
  }

  start(): void {
    const quarter = this.leaseMs / 4;
    this.#loops = [
      repeat('renew leases', quarter, this.log, () => withDeadline(2 * quarter, this.#beat())),
      repeat('reclaim abandoned work', Math.min(quarter, 2000), this.log, () => this.#reclaim()),
    ];
  }

  async stop(): Promise<void> {
    for (const lease of this.#open) this.close(lease);
    await Promise.all(this.#loops.map((loop) => loop.stop()));
  }

  async #beat(): Promise<void> {
    const sentAt = performance.now();
    const held = [...this.#open].filter((lease) => lease.holds);
    await writeHeartbeat(this.store, this.#worker, {
      leases: held.map(({ id }) => id),
      leaseMs: this.leaseMs,
      sequence: ++this.#heartbeats,
    });
    // One that ran out meanwhile has aborted its work, and stays lost.
    for (const lease of held) if (lease.holds) lease.extendFrom(sentAt);
  }

  /** After an outage every lease looks expired, so the holders get half a lease to report in first. */
  async #reclaim(): Promise<void> {
    // The server's own word, since taking work from a live holder too soon would run it twice at once.
    const now = await this.store.serverTime();
    const contact = performance.now();
    if (contact - this.#lastContact > this.leaseMs) this.#inContactSince = contact;
    this.#lastContact = contact;
    if (contact - this.#inContactSince < this.leaseMs / 2) return;

    const lapsed = {
      lease: { $nin: await sweepHeartbeats(this.store, now) },
      claimedAt: { $exists: true },
      $expr: { $lt: [{ $add: ['$claimedAt', '$leaseMs'] }, now] },
    };
    for (const [queue, reclaimer] of this.#reclaimers) {
      const count = await reclaimer(lapsed);
      if (count > 0) this.log.warn({ queue, count }, 'reclaimed work whose lease ran out');
    }
  }
}
