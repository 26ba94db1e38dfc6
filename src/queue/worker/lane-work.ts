import type { QueueEntry } from '../entry.js';
import type { Outcome } from '../outcome.js';
import type { WorkController } from './lease.js';

/** What is particular to one lane: a source's handlers, or a destination's deliveries. */
export interface LaneWork<Doc extends QueueEntry> {
  concurrency: number;
  /** `concurrency` changes with a rate, so a slot beyond it would be of no use. */
  isRated?: boolean;
  isPaused(): boolean;
  /** Whether other lanes go first when they all wait for the database. */
  givesWay?(): boolean;
  /** Brings `isPaused` up to date. It runs beside each search for entries, before they are claimed. */
  refresh?(): Promise<void>;
  /**
   * `controller` is aborted on a lost lease or at shutdown, and the work may abort it for its own timeout.
   * A rejection counts as the gateway's fault: the entry returns to the queue with no attempt spent.
   */
  run(doc: Doc, controller: WorkController): Promise<Outcome<Doc>>;
  /** The lane has had nothing to do for a while, or the worker has stopped. */
  close?(): void;
}
