import type { Logger } from '../../telemetry/logger.js';
import type { QueueEntry } from '../entry.js';
import { RELEASE, TRY_AGAIN_SOON, type Outcome } from '../outcome.js';
import type { Room } from './budget.js';
import type { Held } from './claims.js';
import type { LaneWork } from './lane-work.js';
import { WorkController, type Lease } from './lease.js';
import { Prefetch } from './prefetch.js';

/** A full lane that has started nothing for this long is stuck. */
const STUCK_AFTER_MS = 500;

/** What slots ask of their lane, and tell it. */
interface SlotsLane<Doc extends QueueEntry> {
  mayStart(): boolean;
  conclude(held: Held<Doc>, outcome: Outcome): void;
  /** The entry goes on running, and its slot is free. */
  setAside(held: Held<Doc>): void;
}

/** Runs what a lane has claimed, `concurrency` at a time. It never waits for the database. */
export class Slots<Doc extends QueueEntry> {
  readonly #prefetch = new Prefetch<Held<Doc>>((held) => this.lane.conclude(held, RELEASE));
  readonly #running = new Map<Held<Doc>, AbortController>();
  /** Still held, but with no slot. */
  readonly #setAside = new Set<Held<Doc>>();
  #startedAt = 0;

  constructor(
    private readonly work: LaneWork<Doc>,
    private readonly lane: SlotsLane<Doc>,
    private readonly log: Logger,
  ) {}

  get areEmpty(): boolean {
    return this.#running.size + this.#setAside.size === 0;
  }

  get areFull(): boolean {
    return this.#running.size >= this.work.concurrency;
  }

  get haveWorkWaiting(): boolean {
    return !this.#prefetch.isEmpty;
  }

  get startedLately(): boolean {
    return performance.now() - this.#startedAt < STUCK_AFTER_MS;
  }

  /** How many entries to claim. */
  get wanted(): number {
    return this.#prefetch.wanted(this.work.concurrency, this.#running.size);
  }

  get streakLength(): number {
    // What waits for its turn under a rate is often handed back.
    return this.work.isRated ? 0 : this.#prefetch.streakLength;
  }

  /** Each starts once a slot is free. */
  add(claimed: Held<Doc>[]): void {
    this.#prefetch.add(claimed);
    this.#startWaiting();
  }

  /** These start at once, past `concurrency`. */
  addSpare(claimed: Held<Doc>[]): void {
    for (const held of claimed) this.#start(held, 'spare');
  }

  handBackWaiting(): void {
    this.#prefetch.handBackAll();
  }

  abort(reason: Error, only?: Lease): void {
    for (const [{ lease }, controller] of this.#running)
      if (!only || lease === only) controller.abort(reason);
  }

  abandon(): void {
    this.#running.clear();
    this.#setAside.clear();
  }

  #startWaiting(): void {
    if (!this.lane.mayStart()) this.handBackWaiting();
    for (let held; !this.areFull && (held = this.#prefetch.next());) {
      this.#startedAt = performance.now();
      this.#start(held, 'usual');
    }
  }

  #start(held: Held<Doc>, room: Room): void {
    if (held.lease.holds && this.lane.mayStart()) void this.#run(held, room);
    else this.lane.conclude(held, RELEASE);
  }

  async #run(held: Held<Doc>, room: Room): Promise<void> {
    const controller = new WorkController(held.lease, () => this.#takeSlotFrom(held));
    const startedAt = performance.now();
    this.#running.set(held, controller);
    const outcome = await this.work.run(held.doc, controller).catch((error: unknown) => {
      this.log.warn({ err: error, id: held.doc._id }, 'could not start the work, and will try again');
      return TRY_AGAIN_SOON;
    });
    if (this.#setAside.delete(held)) return this.lane.conclude(held, outcome);
    if (!this.#running.delete(held)) return;
    // What was claimed ahead for a spare slot's speed would wait for the stuck ones.
    if (room === 'usual') this.#prefetch.observe(performance.now() - startedAt);
    this.lane.conclude(held, outcome);
    this.#startWaiting();
  }

  #takeSlotFrom(held: Held<Doc>): void {
    if (!this.#running.delete(held)) return;
    this.#setAside.add(held);
    this.lane.setAside(held);
    this.#startWaiting();
  }
}
