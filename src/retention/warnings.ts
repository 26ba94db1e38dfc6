import ms from 'ms';
import { overdueMsOfEndpoints } from '../deliveries/deliveries.js';
import { LANE_OF, lanesWith } from '../queue/backlog.js';
import { CONFIGURED } from '../queue/lane-names.js';
import { readSources } from '../sources/sources.js';
import type { RetentionDeps } from './dependencies.js';

/** Such work neither runs nor expires, and nothing else would show it. */
export async function warnOfStrandedWork({ store, settings, log }: RetentionDeps): Promise<void> {
  const configured = { events: settings.sources, deliveries: settings.destinations };
  for (const queue of ['events', 'deliveries'] as const) {
    const lane = LANE_OF[queue];
    for (const name of await lanesWith(store, queue, ['pending', 'running', 'failed'], CONFIGURED)) {
      if (configured[queue].has(name)) continue;
      log.warn(
        { [lane]: name },
        `the ${lane} "${name}" is no longer configured, but has unfinished or failed ${queue}: ` +
          `they are kept, and cannot run until a ${lane} has that name again`,
      );
    }
  }
  if (!settings.endpoints && (await overdueMsOfEndpoints(store)) !== undefined)
    log.warn(
      '`endpoints` is no longer configured, but deliveries to them wait: they are kept until it is back',
    );
  for (const { _id: source, paused } of await readSources(store))
    if (paused && !settings.sources.has(source))
      log.warn(
        { source },
        `the source "${source}" is no longer configured, but is paused: its deliveries are held until it is resumed`,
      );
}

export function warnOfShortKeys({ settings: { sources, retention }, log }: RetentionDeps): void {
  const remembered = Math.max(retention.keys, retention.events);
  const exposed = [...sources.values()].filter((source) => source.provider && source.retrySpan > remembered);
  if (exposed.length === 0) return;
  log.warn(
    { sources: exposed.map(({ name }) => name) },
    `retention.keys forgets an event after ${ms(remembered)}, while its provider may still send it again: ` +
      'such an event would be handled twice',
  );
}

export function warnOfLongRejects({ settings: { retention }, log }: RetentionDeps): void {
  if (retention.rejects <= Math.max(retention.keys, retention.events)) return;
  log.warn(
    'retention.rejects is longer than retention.keys: ' +
      'recovering an old reject would handle its event twice if the provider had sent it again',
  );
}
