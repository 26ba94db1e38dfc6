import { ObjectId } from 'mongodb';
import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../../db/deadline.js';
import { isDuplicateKey } from '../../db/shared-writes.js';
import type { Store } from '../../db/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { repeat, type Repeating } from '../../telemetry/repeat.js';
import { anyWorkerDiffers, writeHeartbeat, type Presence } from './heartbeats.js';
import { FRESH_MS } from './roster.js';

/** Keeps this process on the roster. Its heartbeat is apart from that of the leases, which ends with their thread. */
export class Attendance {
  readonly #id = new ObjectId();
  #sequence = 0;
  #beating: Repeating | undefined;

  constructor(
    private readonly store: Store,
    private readonly presence: Presence,
    private readonly leaseMs: number,
    private readonly log: Logger,
  ) {}

  /** Resolves once workers with another config have stopped taking its lanes. After a failure it can be called again. */
  async join(): Promise<void> {
    await this.#beat(this.presence).catch((error: unknown) => {
      // An earlier try, which seemed to fail, has just landed.
      if (!isDuplicateKey(error)) throw error;
    });
    if (await anyWorkerDiffers(this.store, this.presence)) await sleep(FRESH_MS);
    this.#beating = repeat('stay on the roster of workers', this.leaseMs / 4, this.log, () =>
      withDeadline(this.leaseMs / 2, this.#beat(this.presence)),
    );
  }

  /** Earlier workers take its lanes back at once, and not only when its heartbeat has run out. */
  async leave(): Promise<void> {
    void this.#beating?.stop();
    await this.#beat({ ...this.presence, configs: [] });
  }

  #beat(presence: Presence): Promise<void> {
    const heartbeat = { leases: [], leaseMs: this.leaseMs, sequence: ++this.#sequence, presence };
    return writeHeartbeat(this.store, this.#id, heartbeat);
  }
}
