import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/resolve.js';
import type { Store } from '../db/store.js';
import { events, routesAhead } from '../events/events.js';
import { noteRoutingAhead } from '../sources/sources.js';

/** Every process reads the sources twice a second. */
const KNOWN_TO_ALL_MS = 1000;

/** Events stored under a config that does not forward them, before a deploy or during it, must not be overtaken. */
export async function flagBacklog(store: Store, { sources }: Settings, signal: AbortSignal): Promise<void> {
  const ahead = [...sources.values()].filter(routesAhead).map(({ name }) => name);
  if (await noteRoutingAhead(store, [...sources.keys()], ahead))
    await sleep(KNOWN_TO_ALL_MS, undefined, { signal });
  await events(store).updateMany(
    { state: 'pending', source: { $in: ahead }, unrouted: { $exists: false } },
    { $set: { unrouted: true } },
    { hint: 'state' },
  );
}
