import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../db/store.js';
import { events } from '../events/events.js';

/** Every process reads the sources twice a second, and flags its own events once it has seen `noteRoutingAhead`. */
const KNOWN_TO_ALL_MS = 1000;

/** Events stored under a config that does not forward them, before a deploy or during it, must not be overtaken. */
export async function flagBacklog(store: Store, sources: string[], signal: AbortSignal): Promise<void> {
  await sleep(KNOWN_TO_ALL_MS, undefined, { signal });
  await events(store).updateMany(
    { state: 'pending', source: { $in: sources }, unrouted: { $exists: false } },
    { $set: { unrouted: true } },
    { hint: 'state' },
  );
}
