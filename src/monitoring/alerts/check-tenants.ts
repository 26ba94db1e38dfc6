import { present } from '../../db/indexes.js';
import type { Scope } from '../../sources/scope.js';
import { readTroubles } from '../tenant-health.js';
import { withTally, type Check, type Finding } from './finding.js';

const HOUR_MS = 3_600_000;
const MOST_NAMED = 3;

/** One alert for a source, however many of its tenants are in trouble. */
export const checkTenants: Check = async ({ store, settings }, openIncident) => {
  const sources = [...settings.sources.values()].filter((source) => source.provider && source.tenants);
  if (sources.length === 0) return [];
  const troubles = await readTroubles({ store, settings }, present);

  return sources.flatMap(({ name: source }): Finding[] => {
    const topic = { kind: 'tenants_failing', source } as const;
    const incident = openIncident(topic);
    const isHere = (trouble: Scope) => trouble.source === source;
    const runs = troubles.failedVerifications.filter(
      (run) => isHere(run) && store.clock.since(run.lastAt) < HOUR_MS,
    );
    const requests = runs.reduce((total, { count }) => total + count, 0);
    const unverified = requests >= (incident ? 1 : settings.alerts.verificationFailures) ? idsOf(runs) : [];
    const refused = idsOf(troubles.refusedCredentials.filter(isHere));
    const unreconciled = idsOf(troubles.failedReconciliations.filter(isHere));
    const count = new Set([...unverified, ...refused, ...unreconciled]).size;
    if (count === 0) return [];

    const message = [
      unverified.length > 0 && `Requests fail verification for ${named(unverified)}.`,
      refused.length > 0 && `The provider refuses the API credentials of ${named(refused)}.`,
      unreconciled.length > 0 && `A reconciliation is incomplete for ${named(unreconciled)}.`,
      'See them with: hookkeep tenants list --failing',
    ];
    const known = incident?.tally;
    const tally = count === known?.count ? { tally: known } : withTally(count, known, store.clock.now());
    return [{ ...topic, message: message.filter(Boolean).join(' '), ...tally }];
  });
};

const idsOf = (docs: Scope[]) => [...new Set(docs.map(({ tenant }) => tenant!))].sort();

function named(ids: string[]): string {
  if (ids.length === 1) return `the tenant ${ids[0]}`;
  return `${ids.length} tenants (${ids.slice(0, MOST_NAMED).join(', ')}${ids.length > MOST_NAMED ? ', …' : ''})`;
}
