import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../telemetry/logger.js';

const PAUSE_AFTER_ERROR_MS = 500;

interface Duty {
  isDue(): boolean;
  step(): Promise<void>;
  onRest(): void;
}

/** Repeats a step for as long as it is due, never two at once, and outlasts the database's errors. */
export class Pump {
  isRunning = false;

  constructor(
    private readonly duty: Duty,
    private readonly log: Logger,
  ) {}

  kick(): void {
    if (this.isRunning) return;
    this.isRunning = true;
    // What comes in the same turn of the event loop then shares a step.
    setImmediate(() => void this.#run());
  }

  async #run(): Promise<void> {
    while (this.duty.isDue()) {
      try {
        await this.duty.step();
      } catch (error) {
        this.log.warn({ err: error }, 'the queue is out of reach');
        await sleep(PAUSE_AFTER_ERROR_MS, undefined, { ref: false });
      }
    }
    this.isRunning = false;
    this.duty.onRest();
  }
}
