import type { ObjectId } from 'mongodb';
import type { Store } from '../../db/store.js';
import { planning, type PlanOptions, type PlanRequest } from './plans.js';

/** The records that a bulk action changes at once. */
export const BULK_BATCH = 1000;

const PART = 'records';

/** The server gives a write one core. For an action in which the order does not matter. */
export function inHalves<Item, Result>(
  batch: Item[],
  act: (half: Item[]) => Promise<Result>,
): Promise<Result[]> {
  const middle = Math.ceil(batch.length / 2);
  return Promise.all(
    [batch.slice(0, middle), batch.slice(middle)].filter((half) => half.length > 0).map(act),
  );
}

export interface BulkOptions extends PlanOptions {
  /** Told how many records have been gone through. It throws to stop the action. */
  progress: (done: number) => void;
}

interface BulkAction {
  request: PlanRequest;
  /** The records that it applies to now, in batches. */
  find: () => AsyncIterable<ObjectId[]>;
  /**
   * Gives how many it changed. It passes over those that it no longer applies to. A batch comes twice
   * if a plan is sent twice at once, or again after a crash, and must then change nothing more.
   */
  act: (ids: ObjectId[], plan: string | undefined) => Promise<number>;
}

/** Counts and gives a plan; or acts on a plan's records; or, with neither asked for, acts on what matches now. */
export async function runBulk(store: Store, { request, find, act }: BulkAction, options: BulkOptions) {
  const { draft, plan } = await planning(store, request, options);
  let [matched, changed] = [0, 0];
  for await (const ids of plan?.take(PART) ?? find()) {
    if (draft) await draft.add(PART, ids);
    else changed += await act(ids, plan?.id);
    options.progress((matched += ids.length));
  }
  return { matched: plan?.notes.matched ?? matched, changed, plan: await draft?.save({ matched }) };
}
