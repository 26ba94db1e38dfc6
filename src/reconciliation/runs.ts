import type { Document, IndexDescription, ObjectId } from 'mongodb';
import { idAt } from '../db/ids.js';
import { byTenant, expiring, present } from '../db/indexes.js';
import { findPage, type Paging, type TimeRange } from '../db/scan.js';
import { insertUnlessKnown, isDuplicateKey } from '../db/shared-writes.js';
import { LEASE_FIELDS } from '../queue/worker/lease.js';
import type { Store } from '../db/store.js';
import type { Scope } from '../sources/scope.js';
import { updateStatus } from './status.js';

const RUN_LIFETIME_MS = 30 * 86_400_000;

export const RECONCILIATION_INDEXES: Record<string, IndexDescription[]> = {
  reconciliations: [
    { name: 'source', key: { source: 1, _id: 1 } },
    { name: 'state', key: { state: 1, _id: 1 } },
    byTenant,
    // Finds a source's own runs among those of thousands of tenants.
    { name: 'unfinished', key: { state: 1, tenant: 1 }, partialFilterExpression: { state: 'running' } },
    // The order in which tenants' runs are taken up.
    {
      name: 'waiting',
      key: { state: 1, inBulk: 1, _id: 1 },
      partialFilterExpression: { state: 'running', tenant: present },
    },
    {
      name: 'parts',
      key: { partOf: 1, tenant: 1 },
      unique: true,
      partialFilterExpression: { partOf: present },
    },
    // One run at a time per source and tenant, across processes.
    {
      name: 'one_leased_per_scope',
      key: { source: 1, tenant: 1 },
      unique: true,
      partialFilterExpression: { lease: present },
    },
    // Scheduled runs do not pile up behind a slow one.
    {
      name: 'one_scheduled_per_scope',
      key: { source: 1, tenant: 1, trigger: 1 },
      unique: true,
      partialFilterExpression: { state: 'running', trigger: 'schedule' },
    },
    // A run is resumed once, however many ask at a time.
    {
      name: 'one_follower',
      key: { follows: 1 },
      unique: true,
      partialFilterExpression: { follows: present },
    },
    expiring,
  ],
  reconcile_status: [
    byTenant,
    {
      name: 'incomplete',
      key: { tenant: 1, source: 1 },
      partialFilterExpression: { 'lastRun.state': 'incomplete', tenant: present },
    },
  ],
  watermarks: [expiring, byTenant],
  api_conditions: [expiring, byTenant],
  shared_fetches: [expiring, byTenant],
};

/** A format 1 worker goes by `leaseUntil` alone. This keeps it off a run that has a lease, and off every tenant's. */
export const NOT_FOR_FORMAT_1 = new Date('9999-01-01');

export const RUN_STATES = ['running', 'complete', 'incomplete'] as const;

/** `listed` is the sum of the others. */
export interface Counts {
  listed: number;
  known: number;
  recovered: number;
  unreadable: number;
}

export const NOTHING: Counts = { listed: 0, known: 0, recovered: 0, unreadable: 0 };

export interface Span {
  since: Date;
  until: Date;
}

/** One list of one account. */
export interface Stream {
  account?: string | undefined;
  stream?: string | undefined;
}

/** A span that can no longer be listed: the provider has forgotten it, or we have forgotten its ids. */
export type Gap = Span & Stream & { reason: 'history' | 'retention' };

export interface RunRequest extends Scope {
  trigger: 'schedule' | 'manual';
  since?: Date | undefined;
  until?: Date | undefined;
  dryRun?: boolean | undefined;
  /** The first run over this window, whose places in the lists this one takes over. */
  resumes?: ObjectId | undefined;
  /** The run that was resumed: `resumes`, or a later one over the same window. */
  follows?: ObjectId | undefined;
  /** The operator's run over all tenants, of which this is one tenant's part. */
  partOf?: ObjectId | undefined;
  /** It was queued with other tenants' runs, and lets one that was asked for by name go first. */
  inBulk?: true | undefined;
}

export interface RunDoc extends RunRequest, Counts {
  _id: ObjectId;
  /** `running` covers a run that still waits for a worker. */
  state: (typeof RUN_STATES)[number];
  createdAt: Date;
  startedAt?: Date;
  finishedAt?: Date;
  /** The widest span that any stream was asked for. */
  window?: Span;
  gaps?: Gap[];
  error?: string | undefined;
  /** For an incomplete run, the later one that resumed it or listed all of its window. */
  followedBy?: ObjectId;
  /** The next scheduled run fell due while this one was under way. */
  nextIsDue?: boolean;
  lease?: ObjectId;
  claimedAt?: Date;
  leaseMs?: number;
  /** What a format 1 worker takes for the end of the lease. */
  leaseUntil?: Date | undefined;
  expiresAt: Date;
}

export const runs = (store: Store) => store.collection<RunDoc>('reconciliations');

function unlessDuplicate(error: unknown): null {
  if (isDuplicateKey(error)) return null;
  throw error;
}

/** Gives the run's id, or `null` for a scheduled run while another is unfinished, and for a second to follow one run. */
export function queueRun(store: Store, request: RunRequest): Promise<ObjectId | null> {
  return runs(store)
    .insertOne(newRun(store, request))
    .then(({ insertedId }) => insertedId, unlessDuplicate);
}

/** Leaves out those that `queueRun` would, and a second part for one tenant. */
export async function queueRuns(store: Store, requests: RunRequest[]): Promise<void> {
  await insertUnlessKnown(
    runs(store),
    requests.map((request) => newRun(store, request)),
  );
}

function newRun({ clock }: Store, request: RunRequest): RunDoc {
  const createdAt = clock.now();
  return {
    _id: idAt(createdAt),
    ...request,
    state: 'running',
    createdAt,
    ...NOTHING,
    leaseUntil: request.tenant === undefined ? undefined : NOT_FOR_FORMAT_1,
    expiresAt: clock.after(RUN_LIFETIME_MS),
  };
}

/** For a filter. `null` matches the runs that have no tenant, where `undefined` would match all. */
export const inScope = ({ source, tenant }: Scope) => ({ source, tenant: (tenant ?? null) as string });

/** An unfinished run may have fixed its window long ago, so the one that it keeps out is noted, to follow it. */
export async function queueScheduledRun(store: Store, source: string): Promise<void> {
  const scheduled = { source, trigger: 'schedule' } as const;
  if (await queueRun(store, scheduled)) return;
  await runs(store).updateOne(
    { ...scheduled, ...inScope(scheduled), state: 'running', startedAt: present },
    { $set: { nextIsDue: true } },
  );
}

const widenTo = ({ since, until }: Span) => ({
  $min: { 'window.since': since },
  $max: { 'window.until': until },
});

/** False if the lease is no longer this worker's. */
export async function addToRun(store: Store, { _id, lease }: RunDoc, counts: Counts, window: Span) {
  const { matchedCount } = await runs(store).updateOne(
    { _id, lease },
    { $inc: { ...counts }, ...widenTo(window) },
  );
  return matchedCount === 1;
}

/** Written as soon as it is found, since the watermark is about to move past it. A run keeps its first hundred. */
export async function recordGap(store: Store, run: RunDoc, gap: Gap, inStatus: boolean): Promise<void> {
  const same = { account: gap.account ?? { $exists: false }, stream: gap.stream ?? { $exists: false } };
  await runs(store).updateOne(
    { _id: run._id, gaps: { $not: { $elemMatch: same } } },
    { $push: { gaps: { $each: [gap], $slice: 100 } } },
  );
  const lastGap = { ...gap, tenant: run.tenant, foundAt: store.clock.now() };
  if (inStatus) await updateStatus(store, { source: run.source }, { lastGap });
}

/** Stores it with what its `parts` came to, and gives it without. `null` if the lease is no longer this worker's. */
export async function finishRun(
  store: Store,
  { _id, lease }: RunDoc,
  error: string | undefined,
  parts?: { counts: Counts; window: Span | undefined },
): Promise<RunDoc | null> {
  const state = error === undefined ? 'complete' : 'incomplete';
  const ending = {
    state,
    error,
    finishedAt: store.clock.now(),
    expiresAt: store.clock.after(RUN_LIFETIME_MS),
  } as const;
  const update = {
    $set: ending,
    $unset: { ...LEASE_FIELDS, leaseUntil: '' as const },
    $inc: { ...(parts?.counts ?? NOTHING) },
    ...(parts?.window && widenTo(parts.window)),
  };
  const run = await runs(store).findOneAndUpdate({ _id, lease }, update);
  return run && { ...run, ...ending };
}

/** For a run whose tenant has gone, or no longer has a list. */
export async function forgetRun(store: Store, { _id, lease }: RunDoc): Promise<void> {
  await runs(store).deleteOne({ _id, lease });
}

export async function expireSooner(store: Store, _id: ObjectId, inMs: number): Promise<void> {
  await runs(store).updateOne({ _id }, { $min: { expiresAt: store.clock.after(inMs) } });
}

/** Runs with no times go on from the watermark, so they never finish what one of these left. */
const RESUMABLE = {
  state: 'incomplete' as const,
  dryRun: { $ne: true },
  followedBy: { $exists: false },
  $or: [{ since: present }, { until: present }],
};

export function isResumable({ state, dryRun, followedBy, since, until }: RunDoc): boolean {
  return state === 'incomplete' && !dryRun && !followedBy && Boolean(since ?? until);
}

/** Those of the tenants that match. Events may be missing until each is resumed, however later runs have gone. */
export function readResumableOfTenants(store: Store, tenant: Document) {
  const projection = { _id: 0, source: 1, tenant: 1, message: '$error', lastAt: '$finishedAt' };
  return runs(store)
    .find<{ source: string; tenant: string; message: string; lastAt: Date }>(
      { ...RESUMABLE, tenant },
      { projection, hint: 'state', batchSize: 10_000 },
    )
    .toArray();
}

/** Gives the id of the run that follows it, which must have been queued. */
export async function markResumed(store: Store, _id: ObjectId): Promise<ObjectId> {
  const { _id: followedBy } = (await runs(store).findOne({ follows: _id }))!;
  // The follower has a part for each tenant too.
  await runs(store).updateMany({ ...RESUMABLE, partOf: _id }, { $set: { followedBy } }, { hint: 'parts' });
  await runs(store).updateOne({ _id }, { $set: { followedBy } });
  return followedBy;
}

/** Marks the unfinished runs whose whole window `complete` has listed. */
export async function markCovered(store: Store, run: RunDoc): Promise<void> {
  const { _id, since, until } = run;
  if (!since) return;
  const endsInTime = until && { $expr: { $lte: [{ $ifNull: ['$until', '$finishedAt'] }, until] } };
  await runs(store).updateMany(
    { ...RESUMABLE, ...inScope(run), since: { $gte: since }, ...endsInTime },
    { $set: { followedBy: _id } },
    { hint: run.tenant === undefined ? 'state' : 'tenant' },
  );
}

export function findRun(store: Store, _id: ObjectId): Promise<RunDoc | null> {
  return runs(store).findOne({ _id });
}

interface RunFilter extends TimeRange {
  source?: string | undefined;
  tenant?: string | undefined;
  state?: RunDoc['state'][] | undefined;
  resumable?: boolean | undefined;
}

export function findRuns(
  store: Store,
  { source, tenant, state, resumable, since, until, ...paging }: RunFilter & Paging,
) {
  const rest = {
    source,
    state: state && { $in: state },
    ...(resumable !== undefined && { [resumable ? '$and' : '$nor']: [RESUMABLE] }),
    // To resume a run over all tenants is to resume its parts.
    ...(resumable && tenant === undefined && { partOf: { $exists: false } }),
  };
  const index = indexFor({ source, tenant, resumable });
  return findPage<RunDoc>({ collection: runs(store), ...index, since, until, rest }, paging);
}

function indexFor({ source, tenant, resumable }: RunFilter) {
  if (tenant !== undefined) return { hint: 'tenant', indexed: { tenant } };
  if (resumable) return { hint: 'state', indexed: { state: 'incomplete' } };
  return source === undefined ? { hint: '_id_', indexed: {} } : { hint: 'source', indexed: { source } };
}
