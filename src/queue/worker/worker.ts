import { withDeadline } from '../../db/deadline.js';
import type { Logger } from '../../telemetry/logger.js';
import { repeat, type Repeating } from '../../telemetry/repeat.js';
import type { QueueEntry } from '../entry.js';
import type { Queue } from '../queue.js';
import type { ClaimServices } from './claims.js';
import type { Budget } from './budget.js';
import { Lanes, type FindDue, type WorkFor } from './lanes.js';
import type { SharedTrips } from './shared-trips.js';
import { reclaim } from './transitions.js';

const LOOK_EVERY_MS = 500;

/** Together under the 10 s that Docker allows between SIGTERM and SIGKILL. */
const DRAIN_MS = 6000;
const SETTLE_AFTER_ABORT_MS = 2000;

/** For lanes that are served apart from the rest of their queue. */
interface Apart {
  budget: Budget;
  trips: SharedTrips;
  lingerMs: number;
  findDue: FindDue;
}

/** Works a process's queues from start to stop. Claims divide the entries among processes. */
export class Worker {
  readonly #queues: Pick<Lanes<QueueEntry>, 'live' | 'look' | 'setOpen'>[] = [];
  #looking: Repeating | undefined;

  constructor(
    private readonly services: ClaimServices,
    private readonly log: Logger,
  ) {}

  serve<Doc extends QueueEntry>(queue: Queue<Doc>, workFor: WorkFor<Doc>, apart?: Apart): Lanes<Doc> {
    const { store, leases } = this.services;
    const services = apart ? { store, leases, budget: apart.budget, trips: apart.trips } : this.services;
    const lanes = new Lanes(queue, workFor, services, this.log, apart?.lingerMs, apart?.findDue);
    this.#queues.push(lanes as unknown as Lanes<QueueEntry>);
    leases.reclaimWith(queue.name, (lapsed) => reclaim(store, queue, lapsed));
    return lanes;
  }

  start(): void {
    for (const lanes of this.#queues) lanes.setOpen(true);
    this.#looking = repeat('look for work', LOOK_EVERY_MS, this.log, () => this.#look());
    this.#look().catch(() => {});
  }

  /** Running work may finish; the rest goes back to the queue. */
  async stop(): Promise<void> {
    for (const lanes of this.#queues) lanes.setOpen(false);
    void this.#looking?.stop();
    const lanes = this.#queues.flatMap(({ live }) => live);
    const drained = Promise.all(lanes.map((lane) => lane.drain()));
    try {
      await withDeadline(DRAIN_MS, drained).catch(() => {
        for (const lane of lanes) lane.abort(new Error('the gateway is stopping'));
        return withDeadline(SETTLE_AFTER_ABORT_MS, drained);
      });
    } catch {
      this.log.warn('stopped with work unfinished; it runs again when its lease is out');
      for (const lane of lanes) lane.abandon();
    }
    for (const { work } of lanes) work.close?.();
  }

  async #look(): Promise<void> {
    for (const lanes of this.#queues) await lanes.look();
  }
}
