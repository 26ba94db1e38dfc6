import type { QueueEntry } from '../entry.js';
import type { Outcome } from '../outcome.js';
import type { Held } from './claims.js';
import { HAND_BACK_AFTER_MS } from './prefetch.js';

interface Streak<Doc> {
  /** In order. The last holds the key, so it leaves only when all the others are recorded. */
  waiting: Held<Doc>[];
  unrecorded: number;
  isCut: boolean;
  /** What has not started by then goes back, since an operator's actions pass over entries that are claimed. */
  deadline: NodeJS.Timeout;
}

interface StreaksLane<Doc> {
  start(held: Held<Doc>): void;
  handBack(held: Held<Doc>): void;
}

/**
 * A streak is one key's next entries, claimed together so that a backlog on one resource does not cost a claim for
 * each. One starts only when the outcome of the one before is recorded, just as if it had been claimed then.
 */
export class Streaks<Doc extends QueueEntry> {
  readonly #byKey = new Map<string, Streak<Doc>>();
  #freedKeys = new Set<string>();

  constructor(private readonly lane: StreaksLane<Doc>) {}

  /** The keys whose work has ended since the last call. One that has more at once probably has a backlog. */
  takeFreedKeys(): ReadonlySet<string> {
    const keys = this.#freedKeys;
    this.#freedKeys = new Set();
    return keys;
  }

  begin(waiting: Held<Doc>[]): void {
    const key = waiting[0]!.doc.key!;
    const deadline = setTimeout(() => this.#advance(key, true), HAND_BACK_AFTER_MS).unref();
    this.#byKey.set(key, { waiting, unrecorded: 0, isCut: false, deadline });
    this.#advance(key, false);
  }

  recorded({ key, streakKey }: Doc, { kind }: Outcome): void {
    // One that was put off, as by a pause, can be back in its place at any moment and must not be overtaken.
    const wasPutOff = kind === 'release' || kind === 'snooze';
    if (streakKey) {
      this.#byKey.get(streakKey)!.unrecorded--;
      this.#advance(streakKey, wasPutOff);
    } else if (key && !wasPutOff) this.#freedKeys.add(key);
  }

  #advance(key: string, cuts: boolean): void {
    const streak = this.#byKey.get(key)!;
    const { waiting, deadline } = streak;
    streak.isCut ||= cuts;
    if (streak.isCut) {
      streak.unrecorded += waiting.length - 1;
      for (const held of waiting.splice(0, waiting.length - 1)) this.lane.handBack(held);
    }
    if (streak.unrecorded > 0) return;

    const next = waiting.shift()!;
    streak.unrecorded++;
    if (waiting.length === 0) {
      clearTimeout(deadline);
      this.#byKey.delete(key);
    }
    if (streak.isCut) this.lane.handBack(next);
    else this.lane.start(next);
  }
}
