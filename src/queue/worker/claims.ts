import type { Store } from '../../db/store.js';
import { NO_TENANT, type Candidate } from '../due.js';
import type { QueueEntry } from '../entry.js';
import { RELEASE, type Outcome } from '../outcome.js';
import type { Queue } from '../queue.js';
import type { Budget, Room, Share } from './budget.js';
import type { Lease, LeaseLost } from './lease.js';
import type { Leases } from './leases.js';
import { writesOf } from './outcome-writes.js';
import { waitsForPace } from './pacing.js';
import type { SharedTrips } from './shared-trips.js';
import { claimStreak, findStreak } from './streak-claims.js';
import { claim, mustBeDurable, record, release } from './transitions.js';

/** An entry that this process has claimed, until its outcome is recorded. */
export interface Held<Doc> {
  doc: Doc;
  lease: Lease;
  bytes: number;
  roomIsFreed?: true;
}

export interface ClaimServices {
  store: Store;
  leases: Leases;
  budget: Budget;
  trips?: SharedTrips | undefined;
  /** Whether every worker that could reclaim a streak knows how. Without it, none is claimed. */
  allowsStreaks?: (() => Promise<boolean>) | undefined;
}

type ClaimWith<Doc> = (found: Candidate[], lease: Lease) => Promise<Doc[]>;

/** What one lane holds: its entries, their keys and leases, and their part of the budget. */
export class Claims<Doc extends QueueEntry> {
  readonly keys = new Set<string>();
  /** How many entries of each tenant, if any. */
  readonly tenants = new Map<string, number>();
  readonly #share: Share = { entries: 0, bytes: 0 };
  readonly #entriesUnder = new Map<Lease, number>();
  #concluded: (Held<Doc> & { outcome: Outcome })[] = [];

  constructor(
    private readonly queue: Queue<Doc>,
    private readonly lane: string,
    private readonly services: ClaimServices,
    private readonly onLost: (lease: Lease, reason: LeaseLost) => void,
    private readonly givesWay: () => boolean = () => false,
  ) {}

  hasRoom(room: Room): boolean {
    return this.services.budget.hasRoom(this.#share, room);
  }

  get hasOutcomes(): boolean {
    return this.#concluded.length > 0;
  }

  /** Claims what `find` gives, which is asked for as many of `wanted` as the budget allows. Oldest first. */
  async take(wanted: number, room: Room, find: (count: number) => Promise<Candidate[]>) {
    const { store, trips } = this.services;
    const { held, leftSome } = await this.#take(wanted, room, find, (found, lease) =>
      claim(store, this.queue, this.lane, found, lease, trips).catch((error: unknown) => {
        // Part of the claim may have landed.
        release(store, this.queue, this.lane, found, lease).catch(() => {});
        throw error;
      }),
    );
    return { ready: await this.#keepPace(held), leftSome };
  }

  /** Claims up to `length` entries of the key that `first` has, or none. */
  async takeStreak(first: Candidate, length: number): Promise<Held<Doc>[]> {
    const { store } = this.services;
    const { held } = await this.#take(
      length,
      'usual',
      (count) => findStreak(store, this.queue, this.lane, first, count),
      (found, lease) => claimStreak(store, this.queue, this.lane, found, lease),
    );
    return held;
  }

  async #take(
    wanted: number,
    room: Room,
    find: (count: number) => Promise<Candidate[]>,
    claimWith: ClaimWith<Doc>,
  ) {
    const { budget } = this.services;
    const count = await budget.reserve(this.#share, wanted);
    const unclaimed = new Map<string, Candidate>();
    let [held, leftSome]: [Held<Doc>[], boolean] = [[], false];
    try {
      await budget.inTurn(async () => {
        const found = count > 0 ? await find(count) : [];
        for (const one of found)
          if (budget.addBytes(this.#share, one.size, room)) unclaimed.set(one._id.toHexString(), one);
        leftSome = count === 0 || unclaimed.size < found.length;
        if (unclaimed.size > 0) held = await this.#claim(unclaimed, claimWith);
      }, this.givesWay());
    } finally {
      const bytes = [...unclaimed.values()].reduce((total, { size }) => total + size, 0);
      budget.release(this.#share, count - held.length, bytes);
    }
    return { held, leftSome };
  }

  conclude(held: Held<Doc>, outcome: Outcome): void {
    this.#concluded.push({ outcome, ...held });
  }

  /** Gives back its part of the budget, and of its tenant's share. Its key and lease stay held. */
  freeRoomOf(held: Held<Doc>): void {
    if (held.roomIsFreed) return;
    held.roomIsFreed = true;
    this.services.budget.release(this.#share, 1, held.bytes);
    this.#count(held.doc, -1);
  }

  /** Writes the outcomes so far, frees what they held, and gives them. */
  async record(): Promise<{ doc: Doc; outcome: Outcome }[]> {
    const { store, leases, budget, trips } = this.services;
    const concluded = await budget.inTurn(async () => {
      const batch = [...this.#concluded];
      const writes = batch.map(({ doc, lease, outcome }) => ({
        _id: doc._id,
        idOwner: doc.idOwner,
        streakKey: doc.streakKey,
        lease: lease.id,
        outcome,
      }));
      if (writes.length === 0) return [];
      if (trips && !mustBeDurable(writes)) await trips.record(writesOf(store, this.queue, this.lane, writes));
      else await record(store, this.queue, this.lane, writes);
      return this.#concluded.splice(0, batch.length);
    }, this.givesWay());
    for (const held of concluded) {
      const { doc, lease } = held;
      this.freeRoomOf(held);
      if (doc.key && !doc.streakKey) this.keys.delete(doc.key);
      const left = this.#entriesUnder.get(lease)! - 1;
      this.#entriesUnder.set(lease, left);
      if (left === 0 && this.#entriesUnder.delete(lease)) leases.close(lease);
    }
    return concluded;
  }

  /** Drops the outcomes that could not be recorded. Their entries run again when the lease is out. */
  abandon(): void {
    this.#concluded = [];
  }

  /** Removes from `candidates` those that it gets. */
  async #claim(candidates: Map<string, Candidate>, claimWith: ClaimWith<Doc>): Promise<Held<Doc>[]> {
    const { leases } = this.services;
    const found = [...candidates.values()];
    const lease: Lease = leases.open((reason) => this.onLost(lease, reason));
    const docs = await claimWith(found, lease).catch((error: unknown) => {
      leases.close(lease);
      throw error;
    });
    if (docs.length === 0) leases.close(lease);
    else this.#entriesUnder.set(lease, docs.length);

    return docs.map((doc) => {
      const { _id, size: bytes } =
        candidates.get(doc._id.toHexString()) ?? found.find(({ key }) => key === doc.key)!;
      candidates.delete(_id.toHexString());
      if (doc.key) this.keys.add(doc.key);
      this.#count(doc, 1);
      return { doc, lease, bytes };
    });
  }

  #count({ tenant = NO_TENANT }: Doc, change: 1 | -1): void {
    const count = (this.tenants.get(tenant) ?? 0) + change;
    if (count > 0) this.tenants.set(tenant, count);
    else this.tenants.delete(tenant);
  }

  /** Gives those that may run now, and snoozes those that are ahead of their replay's rate. */
  async #keepPace(claimed: Held<Doc>[]): Promise<Held<Doc>[]> {
    const docs = claimed.map(({ doc }) => doc);
    const waits = await waitsForPace(this.services.store, this.queue, docs).catch((error: unknown) => {
      for (const held of claimed) this.conclude(held, RELEASE);
      throw error;
    });
    return claimed.filter((held) => {
      const forMs = waits.get(held.doc);
      if (forMs !== undefined) this.conclude(held, { kind: 'snooze', forMs });
      return forMs === undefined;
    });
  }
}
