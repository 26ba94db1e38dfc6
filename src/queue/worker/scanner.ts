import type { Clock } from '../../db/clock.js';
import type { Candidate, DueEntries } from '../due.js';

/** A write can commit this long after the due time in it. */
const BOOKMARK_LAG_MS = 5000;
const RESET_EVERY_MS = 10_000;
const START = new Date(0);

/** Starting over can mean a walk past a whole backlog, which may take a hundredth of the time. */
const REST_AFTER_RESET = 100;
const LONGEST_REST_MS = 300_000;

/** `more` says that another look may find others. */
export interface Found {
  found: Candidate[];
  more: boolean;
}

/**
 * Finds a lane's due entries, one for each key, without walking again past those that wait for a busy key.
 * Every pending entry that is due before the bookmark has a key in `#waiting`; those keys are looked up directly.
 */
export class Scanner {
  #bookmark = START;
  #resetAt = -Infinity;
  #resetEveryMs = RESET_EVERY_MS;
  #earliestNoticed: Date | undefined;
  readonly #waiting = new Set<string>();

  constructor(
    private readonly due: DueEntries,
    private readonly clock: Pick<Clock, 'now'>,
  ) {}

  /** An entry was handed back, reclaimed or committed late, and may lie behind the bookmark. */
  noticed({ dueAt, key }: { dueAt: Date; key?: string | null | undefined }): void {
    if (key && this.#waiting.has(key)) return;
    if (!this.#earliestNoticed || dueAt < this.#earliestNoticed) this.#earliestNoticed = dueAt;
  }

  /** If not, every due entry of the key that the last look reached was given out. */
  hasWaiting(key: string): boolean {
    return this.#waiting.has(key);
  }

  /** Up to `count` entries that can start, oldest first. */
  async next(count: number, heldKeys: ReadonlySet<string>): Promise<Found> {
    const now = this.clock.now();
    // Now and then it starts over, for what came in behind the bookmark unnoticed.
    const resets = Math.abs(now.getTime() - this.#resetAt) > this.#resetEveryMs;
    if (resets) [this.#bookmark, this.#resetAt] = [START, now.getTime()];
    else if (this.#earliestNoticed && this.#earliestNoticed < this.#bookmark)
      this.#bookmark = this.#earliestNoticed;
    this.#earliestNoticed = undefined;

    const waiting = [...this.#waiting];
    const free = waiting.filter((key) => !heldKeys.has(key));
    const [firsts, scanned] = await Promise.all([
      this.due.firstOfKeys(free),
      this.due.between(this.#bookmark, now, waiting, count),
    ]);
    const tookMs = this.clock.now().getTime() - now.getTime();
    if (resets)
      this.#resetEveryMs = Math.min(Math.max(RESET_EVERY_MS, REST_AFTER_RESET * tookMs), LONGEST_REST_MS);
    const lagging = new Date(now.getTime() - BOOKMARK_LAG_MS);
    this.#bookmark = scanned[0] && scanned[0].dueAt < lagging ? scanned[0].dueAt : lagging;

    // A key whose turn is still ahead of the scan will be met by it again.
    const scanIsFull = scanned.length === count;
    const reached = scanIsFull ? scanned.at(-1)!.dueAt : now;
    const dueFirsts = firsts.filter(({ dueAt }) => dueAt <= reached);
    for (const key of free) this.#waiting.delete(key);
    for (const { key } of dueFirsts) this.#waiting.add(key!);

    const candidates = [...dueFirsts, ...scanned].sort((a, b) => a.dueAt.getTime() - b.dueAt.getTime());
    const startable = await this.#oneForEachFreeKey(candidates, heldKeys);
    return { found: startable.slice(0, count), more: scanIsFull || startable.length > count };
  }

  async #oneForEachFreeKey(candidates: Candidate[], heldKeys: ReadonlySet<string>): Promise<Candidate[]> {
    const keys = candidates.flatMap(({ key }) => (key && !heldKeys.has(key) ? key : []));
    const taken = new Set(await this.due.runningKeys(keys));
    return candidates.filter(({ key }) => {
      if (!key) return true;
      const mustWait = taken.has(key) || heldKeys.has(key);
      (mustWait ? this.#waiting : taken).add(key);
      return !mustWait;
    });
  }
}
