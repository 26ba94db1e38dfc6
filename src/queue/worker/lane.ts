import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../telemetry/logger.js';
import type { Candidate } from '../due.js';
import type { QueueEntry } from '../entry.js';
import { isFinal, RELEASE, type Outcome } from '../outcome.js';
import type { Queue } from '../queue.js';
import { Claims, type ClaimServices, type Held } from './claims.js';
import type { LaneWork } from './lane-work.js';
import type { Lease } from './lease.js';
import { Pump } from './pump.js';
import type { Found } from './scanner.js';
import { Slots } from './slots.js';
import { Streaks } from './streaks.js';
import { Turns } from './turns.js';

/** With more entries than this, a claim is shared widely enough without streaks. */
const MOST_STREAKS = 8;

/** While the slots have work waiting, outcomes gather for this long, since a write costs more than its entries. */
const GATHER_MS = 25;

/** One loop claims and another records outcomes. Neither waits for the work itself. */
export class Lane<Doc extends QueueEntry> {
  readonly #turns: Turns;
  readonly #claims: Claims<Doc>;
  readonly #slots: Slots<Doc>;
  readonly #streaks: Streaks<Doc>;
  readonly #claiming: Pump;
  readonly #recording: Pump;
  #mayHaveWork = false;
  /** Whether a tenant with nothing running may have work. */
  #mayHaveShutOut = false;
  #onDrained: (() => void) | undefined;

  constructor(
    queue: Queue<Doc>,
    name: string,
    readonly work: LaneWork<Doc>,
    private readonly services: ClaimServices,
    log: Logger,
  ) {
    this.#turns = Turns.of(services.store, queue, name);
    this.#claims = new Claims(
      queue,
      name,
      services,
      (lease, reason) => this.abort(reason, lease),
      work.givesWay?.bind(work),
    );
    const lane = {
      mayStart: () => this.#mayStart(),
      conclude: this.#conclude.bind(this),
      setAside: this.#setAside.bind(this),
    };
    this.#slots = new Slots(work, lane, log);
    this.#streaks = new Streaks({
      start: (held) => this.#slots.add([held]),
      handBack: (held) => this.#conclude(held, RELEASE),
    });
    const onRest = () => this.isIdle && this.#onDrained?.();
    const isClaimDue = () => this.#wanted() > 0 || this.#spareSlots() > 0;
    // A claim has outcomes of its own, for entries that are ahead of their replay's rate.
    const claim = () =>
      (this.#wanted() > 0 ? this.#claim() : this.#letInShutOut()).finally(() => this.#recording.kick());
    this.#claiming = new Pump({ isDue: isClaimDue, step: claim, onRest }, log);
    this.#recording = new Pump(
      { isDue: () => this.#claims.hasOutcomes, step: () => this.#record(), onRest },
      log,
    );
  }

  get isIdle(): boolean {
    return !this.#claiming.isRunning && !this.#recording.isRunning && this.#slots.areEmpty;
  }

  wake(first?: Pick<Candidate, 'dueAt' | 'key'>): void {
    if (first) this.#turns.noticed(first);
    this.#mayHaveWork = this.#mayHaveShutOut = true;
    this.#claiming.kick();
  }

  /** Starts nothing more. Resolves when nothing is running and every outcome is recorded. */
  drain(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrained = resolve;
      this.#slots.handBackWaiting();
      this.#recording.kick();
    });
  }

  abort(reason: Error, only?: Lease): void {
    this.#slots.abort(reason, only);
  }

  abandon(): void {
    this.#claims.abandon();
    this.#slots.abandon();
  }

  #mayStart(): boolean {
    return !this.#onDrained && !this.services.store.sealer.isLocked && !this.work.isPaused();
  }

  #wanted(): number {
    if (!this.#mayHaveWork || !this.#mayStart()) return 0;
    const { wanted } = this.#slots;
    return wanted > 0 && this.#claims.hasRoom('usual') ? wanted : 0;
  }

  async #claim(): Promise<void> {
    let backlogged: Candidate[] = [];
    const { ready, leftSome } = await this.#claims.take(this.#wanted(), 'usual', async (count) => {
      this.#mayHaveWork = false;
      const freed = this.#streaks.takeFreedKeys();
      const { found, more } = await this.#find(() =>
        this.#turns.next(count, this.#claims, this.work.concurrency),
      );
      if (more) this.#mayHaveWork = true;
      else if (found.length <= MOST_STREAKS) backlogged = await this.#worthAStreak(found, freed);
      return found.filter((one) => !backlogged.includes(one));
    });
    if (leftSome) this.#mayHaveWork = true;
    this.#slots.add(ready);
    for (const first of backlogged) {
      const streak = await this.#claims.takeStreak(first, Math.max(1, this.#slots.streakLength));
      if (streak.length > 0) this.#streaks.begin(streak);
      else this.#mayHaveWork = true;
    }
  }

  async #worthAStreak(found: Candidate[], freed: ReadonlySet<string>): Promise<Candidate[]> {
    const hasBacklog = ({ key }: Candidate) => key && freed.has(key) && this.#turns.mayWaitFor(key);
    const again = this.#slots.streakLength > 1 ? found.filter(hasBacklog) : [];
    return again.length > 0 && (await this.services.allowsStreaks?.()) ? again : [];
  }

  /** Past its `concurrency`, a stuck lane runs one entry each of other tenants, until that many tenants run. */
  #spareSlots(): number {
    if (!this.#mayHaveShutOut || this.#slots.startedLately) return 0;
    const { concurrency, isRated } = this.work;
    const isFull = this.#slots.areFull || !this.#claims.hasRoom('usual');
    if (isRated || !isFull || !this.#claims.hasRoom('spare') || !this.#mayStart()) return 0;
    return Math.max(concurrency, 2) - this.#claims.tenants.size;
  }

  async #letInShutOut(): Promise<void> {
    const slots = this.#spareSlots();
    this.#mayHaveShutOut = false;
    const { ready } = await this.#claims.take(slots, 'spare', async (count) => {
      const { found, more } = await this.#find(() => this.#turns.nextOfShutOut(count, this.#claims));
      if (more) this.#mayHaveShutOut = true;
      return found;
    });
    this.#slots.addSpare(ready);
  }

  async #find(search: () => Promise<Found>): Promise<Found> {
    if (!this.#mayStart()) return { found: [], more: false };
    const refreshing = this.work.refresh?.();
    refreshing?.catch(() => {});
    const { found, more } = await search();
    await refreshing;
    return { found: this.#mayStart() ? found : [], more };
  }

  #setAside(held: Held<Doc>): void {
    this.#claims.freeRoomOf(held);
    this.wake();
  }

  #conclude(held: Held<Doc>, outcome: Outcome): void {
    this.#claims.conclude(held, outcome);
    this.#recording.kick();
    this.#claiming.kick();
  }

  async #record(): Promise<void> {
    if (this.#slots.haveWorkWaiting) await sleep(GATHER_MS);
    for (const { doc, outcome } of await this.#claims.record()) {
      // A search that is under way may still find the key busy.
      const isAwaited = doc.key && (this.#claiming.isRunning || this.#turns.mayWaitFor(doc.key));
      if (!doc.streakKey && (isAwaited || !isFinal(outcome))) this.#mayHaveWork = true;
      if (this.#turns.areTaken) this.#mayHaveWork = this.#mayHaveShutOut = true;
      if (outcome.kind === 'release') this.#turns.handedBack(doc);
      else this.#turns.finished(doc);
      this.#streaks.recorded(doc, outcome);
    }
    this.#claiming.kick();
  }
}
