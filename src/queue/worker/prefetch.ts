const AHEAD_MS = 200;
const MAX_AHEAD = 500;
const LONGEST_STREAK = 100;
export const HAND_BACK_AFTER_MS = 500;

/** Entries claimed ahead of the free slots, about `AHEAD_MS` of work, so that fast work does not wait on the database. */
export class Prefetch<Item> {
  readonly #waiting: { item: Item; since: number }[] = [];
  #averageMs = Infinity;

  constructor(private readonly handBack: (item: Item) => void) {}

  /** How many more to claim, with `running` of `concurrency` slots in use. */
  wanted(concurrency: number, running: number): number {
    const ahead = Math.min(MAX_AHEAD, Math.floor((concurrency * AHEAD_MS) / this.#averageMs));
    // Topping up one at a time would cost a claim for each entry.
    if (this.#waiting.length > ahead / 2) return 0;
    return concurrency + ahead - running - this.#waiting.length;
  }

  /** How many entries of one key to claim together. */
  get streakLength(): number {
    return Math.min(LONGEST_STREAK, Math.floor(AHEAD_MS / this.#averageMs));
  }

  add(items: Item[]): void {
    const since = performance.now();
    for (const item of items) this.#waiting.push({ item, since });
    if (items.length > 0) setTimeout(() => this.#handBackSlow(since), HAND_BACK_AFTER_MS).unref();
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  next(): Item | undefined {
    return this.#waiting.shift()?.item;
  }

  observe(tookMs: number): void {
    this.#averageMs = Number.isFinite(this.#averageMs) ? this.#averageMs * 0.9 + tookMs * 0.1 : tookMs;
  }

  handBackAll(): void {
    for (const { item } of this.#waiting.splice(0)) this.handBack(item);
  }

  /** The work was slower than its average, so let other processes have what is still waiting. */
  #handBackSlow(addedBy: number): void {
    while (this.#waiting[0] && this.#waiting[0].since <= addedBy) {
      this.#averageMs = Infinity;
      this.handBack(this.next()!);
    }
  }
}
