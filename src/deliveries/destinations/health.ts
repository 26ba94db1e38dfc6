import type { DestinationSettings } from '../../config/destination.js';
import {
  disableDestination,
  markFailing,
  markWorking,
  readDestination,
  throttleDestination,
  throttleOf,
  type DestinationDoc,
  type DisabledReason,
} from './destinations.js';
import { applyingNewest } from '../../db/newest.js';
import { SharedWrites } from '../../db/shared-writes.js';
import type { Store } from '../../db/store.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Verdict } from '../sending/verdict.js';

/** Two failures with days of silence between them are no outage. The default schedule's longest gap is shorter. */
const SHORTEST_BREAK_MS = 36 * 3_600_000;

const NOTE_FAILURE_EVERY_MS = 3_600_000;

interface Observation {
  verdict: Verdict;
  startedAt: Date;
  /** How long the destination asked to be sent nothing, or 0. */
  throttleMs: number;
}

/** Where the processes share one destination's health. */
export interface HealthRecord {
  read(): Promise<DestinationDoc>;
  throttle(until: Date): Promise<void>;
  markWorking(): Promise<void>;
  markFailing(breakMs: number): Promise<void>;
  disable(reason: DisabledReason, seenAt: Date): Promise<void>;
}

function recordOfConfigured(store: Store, name: string, log: Logger): HealthRecord {
  return {
    read: () => readDestination(store, name),
    throttle: (until) => throttleDestination(store, name, until),
    markWorking: () => markWorking(store, name),
    markFailing: (breakMs) => markFailing(store, name, breakMs),
    async disable(reason, seenAt) {
      if (await disableDestination(store, name, reason, seenAt))
        log.error({ reason }, 'a destination was disabled, and its deliveries wait until it is enabled');
    },
  };
}

/** Whether a destination is throttled, disabled or on its way there. Attempts that change nothing write nothing. */
export class Health {
  #known: DestinationDoc;
  /** Throttles that hold here already, while they are being written for the other processes. */
  #unwrittenThrottles = 0;
  readonly #changes = new SharedWrites<Observation, void>((seen) => this.#write(seen).then(() => []));

  constructor(
    private readonly store: Store,
    private readonly destination: DestinationSettings,
    private readonly log: Logger,
    private readonly record = recordOfConfigured(store, destination.name, log),
  ) {
    this.#known = { _id: destination.name };
  }

  get disabled(): boolean {
    return this.#known.disabled !== undefined;
  }

  get failing(): boolean {
    return this.#known.failingSince !== undefined;
  }

  get throttled(): boolean {
    return this.#unwrittenThrottles > 0 || throttleOf(this.store.clock, this.#known) !== undefined;
  }

  /** Also if that throttle has ended by now. */
  wasThrottledAfter(time: Date): boolean {
    return this.throttled || (this.#known.throttledUntil ?? time) > time;
  }

  readonly refresh = applyingNewest(
    () => this.record.read(),
    (doc) => (this.#known = doc),
  );

  /** Never rejects: the attempt must be recorded even so, and the next one makes the same change. */
  async observe(seen: Observation): Promise<void> {
    const { failingSince, lastFailedAt = 0 } = this.#known;
    const isNoted = failingSince && this.store.clock.ms() - +lastFailedAt < NOTE_FAILURE_EVERY_MS;
    const isNews = seen.verdict === 'delivered' ? failingSince : !isNoted || this.#reasonToDisable(seen);
    const throttles = seen.throttleMs > 0 ? 1 : 0;
    if (!isNews && !throttles) return;
    this.#unwrittenThrottles += throttles;
    await this.#changes
      .add(seen, 0)
      .catch((error: unknown) => this.log.warn({ err: error }, "could not record the destination's health"));
    this.#unwrittenThrottles -= throttles;
  }

  #reasonToDisable({ verdict, startedAt }: Observation) {
    if (verdict === 'gone') return 'gone';
    const { failingSince } = this.#known;
    const { disableAfter } = this.destination;
    if (verdict === 'delivered' || !failingSince || disableAfter === false) return undefined;
    return startedAt.getTime() - failingSince.getTime() >= disableAfter ? 'failing' : undefined;
  }

  async #write(seen: Observation[]): Promise<void> {
    const { record } = this;
    const { retry } = this.destination;
    const breakMs = Math.max(SHORTEST_BREAK_MS, ...retry.map((gap) => 1.5 * gap));
    const throttleMs = Math.max(...seen.map((observation) => observation.throttleMs));
    if (throttleMs > 0) await record.throttle(this.store.clock.after(throttleMs));
    if (seen.some(({ verdict }) => verdict === 'delivered')) await record.markWorking();
    else await record.markFailing(breakMs);
    // Another process may have had a success meanwhile.
    await this.refresh();

    const cause = seen.findLast((observation) => this.#reasonToDisable(observation));
    if (!cause) return;
    await record.disable(this.#reasonToDisable(cause)!, cause.startedAt);
    await this.refresh();
  }
}
