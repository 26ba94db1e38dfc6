import type { ObjectId } from 'mongodb';
import { OperatorError } from '../../telemetry/operator-error.js';
import type { IgnoredBecause, QueueEntry } from '../entry.js';
import { inHalves, runBulk, type BulkOptions } from './bulk.js';
import type { EntryFilter, QueueKind } from './kind.js';
import { findEntry, select } from './select.js';

export async function dismissOne(kind: QueueKind<never>, _id: ObjectId): Promise<void> {
  if ((await ignoreFailed(kind, [_id])) === 1) return;
  const { state } = await findEntry(kind, _id);
  throw new OperatorError(
    'conflict',
    `Only a failed ${kind.noun} can be dismissed, and this one is ${state}.`,
  );
}

/** Gives up on the failed entries that match, so that their alert clears and they can expire. */
export async function dismissMany<Filter extends EntryFilter>(
  kind: QueueKind<Filter>,
  filter: Filter,
  options: BulkOptions,
) {
  async function* find() {
    for await (const batch of select(kind, { ...filter, state: ['failed'] }))
      yield batch.map(({ _id }) => _id);
  }
  async function act(ids: ObjectId[]): Promise<number> {
    const counts = await inHalves(ids, (half) => ignoreFailed(kind, half));
    return counts.reduce((total, count) => total + count, 0);
  }
  const { changed, ...counts } = await runBulk(
    kind.store,
    { request: [`dismiss ${kind.name}`, filter], find, act },
    options,
  );
  return { ...counts, dismissed: changed };
}

/** Gives how many were still failed. Their retention starts now, which leaves time to change one's mind. */
async function ignoreFailed({ store, name }: QueueKind<never>, ids: ObjectId[]): Promise<number> {
  const update = {
    $set: { state: 'ignored', ignoredBecause: 'dismissed', finishedAt: store.clock.now() },
    $unset: { pace: '' },
  };
  const failed = { _id: { $in: ids }, state: 'failed' };
  return (await store.collection(name).updateMany(failed, update, { hint: '_id_' })).matchedCount;
}

type Ignorable = Pick<QueueEntry, 'state' | 'ignoredBecause' | 'attempts'> & { erasedAt?: Date };

/** Format 1 stores no reason, but its entries show which it was. */
export function whyIgnored({
  state,
  ignoredBecause,
  attempts,
  erasedAt,
}: Ignorable): IgnoredBecause | undefined {
  if (state !== 'ignored') return undefined;
  return ignoredBecause ?? (erasedAt ? 'erased' : attempts?.length ? 'dismissed' : 'unwanted');
}
