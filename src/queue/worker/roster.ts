import type { Store } from '../../db/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { repeat, type Repeating } from '../../telemetry/repeat.js';
import { readLaterWorkers, type Presence } from './heartbeats.js';

/** No work is taken on an older view of the roster. */
export const FRESH_MS = 200;
const LOOK_FOR_LEAVERS_MS = 500;

/**
 * The live workers, and their config for each lane. Where they differ, the one that started last decides: during a
 * rolling deploy, an old worker would finish events without the handlers and destinations that the new config adds.
 */
export class Roster {
  #ceded = new Set<string>();
  #latest = { askedAt: -Infinity, answer: Promise.resolve() };

  constructor(
    private readonly store: Store,
    private readonly self: Presence,
    private readonly log: Logger,
  ) {}

  /** Takes lanes back from later workers as they go. */
  watch(): Repeating {
    return repeat('read the roster of workers', LOOK_FOR_LEAVERS_MS, this.log, async () => {
      if (this.#ceded.size > 0) await this.refresh();
    });
  }

  /** Whether this worker leaves the lane to a later one. */
  cedes(lane: string): boolean {
    return this.#ceded.has(lane);
  }

  /** Call it as work is looked for, and ask `cedes` after. */
  refresh(): Promise<void> {
    const askedAt = performance.now();
    if (askedAt - this.#latest.askedAt > FRESH_MS) this.#latest = { askedAt, answer: this.#read(askedAt) };
    return this.#latest.answer;
  }

  async #read(askedAt: number): Promise<void> {
    const later = await readLaterWorkers(this.store, this.self.startedAt);
    const latest = new Map(later.flatMap(({ configs }) => configs.map(({ lane, digest }) => [lane, digest])));
    const outdated = this.self.configs.filter(({ lane, digest }) => (latest.get(lane) ?? digest) !== digest);
    const ceded = new Set(outdated.map(({ lane }) => lane));
    // A late answer may lack a worker that a newer one has shown.
    if (askedAt < this.#latest.askedAt) for (const lane of this.#ceded) ceded.add(lane);

    for (const source of ceded)
      if (!this.#ceded.has(source))
        this.log.warn({ source }, 'left a source to a worker that started later with another config for it');
    for (const source of this.#ceded)
      if (!ceded.has(source))
        this.log.warn({ source }, 'took a source back, as no later worker has another config for it');
    this.#ceded = ceded;
  }
}
