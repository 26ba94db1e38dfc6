import { get } from '../lib/api.js';
import { Outage } from '../lib/errors.js';
import { counted } from '../lib/format.js';
import { CALM_MS, useLoaded, useOutage } from '../lib/resource.js';
import type { Spools } from '../lib/types.js';
import { Notice } from '../ui/states.js';

const NO_DATABASE = new Outage('The database is not answering.');

/** Above every page, since the others have nothing to show while the database is down. */
export function SpoolNotice() {
  const load = (signal: AbortSignal) => get<Spools>('spool', {}, signal);
  const { data, error } = useLoaded('spool', load, { everyMs: CALM_MS, longestRestMs: CALM_MS });
  // Other reads wait for a silent database until the driver gives up.
  useOutage(!error && data?.databaseUp === false ? NO_DATABASE : undefined);
  const waiting = data?.items.filter(({ requests, refusals }) => requests + refusals > 0) ?? [];
  if (waiting.length === 0) return null;
  const total = waiting.reduce((sum, { requests, refusals }) => sum + requests + refusals, 0);
  const isFull = waiting.some(({ full }) => full);
  return (
    <Notice>
      In the spool on {[...new Set(waiting.map(({ host }) => host))].join(', ')}: {counted(total, 'request')},
      not listed here until the database has them.
      {!data!.databaseUp && ` It is down, and senders get ${data!.durable && !isFull ? 200 : 503}.`}
      {isFull && ' The spool is full, so no more are kept.'}
    </Notice>
  );
}
