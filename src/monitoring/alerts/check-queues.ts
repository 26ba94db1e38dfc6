import { countByLane, LANE_OF, lanesWith, overdueMsByLane, type QueueName } from '../../queue/backlog.js';
import { events } from '../../events/events.js';
import { groupsOf } from '../../queue/group.js';
import { CONFIGURED, EVERY_ENDPOINT } from '../../queue/lane-names.js';
import { overdueMsOfEndpoints } from '../../deliveries/deliveries.js';
import { readDestinations, throttleOf } from '../../deliveries/destinations/destinations.js';
import type { Store } from '../../db/store.js';
import type { IncidentDoc } from './incident-log.js';
import { inWords, withTally, type Check, type Finding, type Topic } from './finding.js';
import type { AlertsDeps } from './dependencies.js';

/** Counting reads an index entry for each failure, so it is not done at every check. */
const RECOUNT_MS = 60_000;

export const checkFailedEvents = checkFailed(
  'events',
  'sources',
  (count, source) =>
    `Events that failed for good: ${count}. See them with: hookkeep events list --source ${source} --state failed`,
);

export const checkFailedDeliveries = checkFailed(
  'deliveries',
  'destinations',
  (count, destination) =>
    `Deliveries that failed for good: ${count}. See them with: hookkeep deliveries list --destination ${destination} --state failed`,
);

/** With the count of now, which is its message's first number, since a reader compares it with the lists. */
export async function recounted(store: Store, incident: IncidentDoc): Promise<IncidentDoc> {
  const queue = (['events', 'deliveries'] as const).find((name) => incident.kind === `${name}_failed`);
  if (!queue || incident.resolvedAt) return incident;
  const failed = { state: 'failed', [LANE_OF[queue]]: incident.source ?? incident.destination };
  const count = await store.collection(queue).countDocuments(failed, { hint: 'state' });
  return { ...incident, message: incident.message.replace(/\d+/, String(count)) };
}

/** Such work neither runs nor expires, so its alerts stay until someone deals with it. */
function unconfigured(queue: QueueName): string {
  return `The ${LANE_OF[queue]} is no longer configured: its ${queue} cannot run until it is back.`;
}

function checkFailed(
  queue: QueueName,
  configured: 'sources' | 'destinations',
  describe: (count: number, lane: string) => string,
): Check {
  return async ({ store, settings }, openIncident) => {
    const now = store.clock.now();
    const failing = (await lanesWith(store, queue, ['failed'], CONFIGURED)).map((lane) => {
      const topic: Topic = { kind: `${queue}_failed`, [LANE_OF[queue]]: lane };
      return { lane, topic, known: openIncident(topic)?.tally };
    });
    const stale = failing.some(
      ({ known }) => !known || now.getTime() - known.countedAt.getTime() > RECOUNT_MS,
    );
    const counts = stale ? await countByLane(store, queue, 'failed') : undefined;

    return failing.flatMap(({ lane, topic, known }) => {
      const count = counts ? counts.get(lane) : known?.count;
      if (!count) return [];
      return {
        ...topic,
        message: describe(count, lane) + (settings[configured].has(lane) ? '' : `. ${unconfigured(queue)}`),
        ...(counts ? withTally(count, known, now) : { tally: known }),
      };
    });
  };
}

export const checkBacklog: Check = async (deps, openIncident) => {
  const overdue = await overdueMsByLane(deps.store, 'events');
  return [...overdue].flatMap(([source, ageMs]) => {
    const topic = { kind: 'backlog_old', source } as const;
    if (!isBehind(deps, ageMs, !!openIncident(topic))) return [];
    const cause = !deps.settings.sources.has(source)
      ? unconfigured('events')
      : deps.sources.isPaused(source)
        ? `It is paused. To go on: hookkeep resume ${source}`
        : 'Check that a worker is running, and that the handlers keep up.';
    return { ...topic, message: `An event has waited ${inWords(ageMs)} for its turn. ${cause}` };
  });
};

export const checkStuckHandlers: Check = async ({ store }) => {
  const stuck = await events(store)
    .find(
      { state: 'running', stuckUnder: { $exists: true }, $expr: { $eq: ['$stuckUnder', '$lease'] } },
      { projection: { source: 1 }, hint: 'state' },
    )
    .toArray();
  return groupsOf(stuck, ({ source }) => source).map((group) => ({
    kind: 'handler_stuck',
    source: group[0]!.source,
    message:
      `Handlers that ignore their timeout and cannot be stopped: ${group.length}, as for event ${group[0]!._id.toHexString()}. ` +
      'Their resources wait until they end. To end them, restart their process.',
  }));
};

export const checkDestinations: Check = async (deps, openIncident) => {
  const { store, settings } = deps;
  const [docs, overdue] = await Promise.all([readDestinations(store), overdueMsByLane(store, 'deliveries')]);
  // A customer's broken endpoint is no alert, but deliveries that nothing would send are.
  const strandedMs = settings.endpoints ? undefined : await overdueMsOfEndpoints(store);
  if (strandedMs) overdue.set(EVERY_ENDPOINT, strandedMs);

  return [...new Set([...settings.destinations.keys(), ...overdue.keys()])].flatMap(
    (destination): Finding[] => {
      const doc = docs.find(({ _id }) => _id === destination);
      const { disabled, failingSince } = doc ?? {};
      const waiting = `Its deliveries wait. To send them: hookkeep destinations enable ${destination}`;
      const ageMs = overdue.get(destination);
      const findings: Finding[] = [];
      const add = (kind: Finding['kind'], message: string) => findings.push({ kind, destination, message });
      const isOpen = (kind: Finding['kind']) => !!openIncident({ kind, destination });
      // A destination that was disabled for a fault also fails and falls behind. That opens no further incident.
      const explained = disabled && disabled.reason !== 'operator';

      if (explained) {
        const cause = disabled.reason === 'gone' ? 'answered 410 Gone' : 'failed without a break';
        add('destination_disabled', `It was disabled because it ${cause}. ${waiting}`);
      }
      const failsLong = failingSince && store.clock.since(failingSince) > settings.alerts.backlogAge;
      if (failsLong && (isOpen('destination_failing') || (!disabled && ageMs !== undefined))) {
        const see = `hookkeep deliveries list --destination ${destination}`;
        add(
          'destination_failing',
          `Every attempt has failed since ${failingSince.toISOString()}. See: ${see}`,
        );
      }
      const wasBehind = isOpen('delivery_backlog_old');
      if (ageMs && isBehind(deps, ageMs, wasBehind) && (wasBehind || !explained)) {
        const throttle = throttleOf(store.clock, doc)?.toISOString();
        const cause = !settings.destinations.has(destination)
          ? unconfigured('deliveries')
          : disabled
            ? `It is disabled. ${waiting}`
            : throttle
              ? `It asked to be sent nothing until ${throttle}. ${waiting}`
              : settings.destinations.get(destination)!.pull
                ? 'Check that its consumer is pulling, and keeps up.'
                : 'Check that a worker is running, and the receiver keeps up.';
        add('delivery_backlog_old', `A delivery has waited ${inWords(ageMs)} for its turn. ${cause}`);
      }
      return findings;
    },
  );
};

function isBehind({ settings }: AlertsDeps, ageMs: number, wasBehind: boolean): boolean {
  return ageMs > settings.alerts.backlogAge * (wasBehind ? 0.5 : 1);
}
