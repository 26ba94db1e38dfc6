// Turns outcomes into as few statements as can be, since a statement costs the database more than an entry does.
import type { AnyBulkWriteOperation, Document, ObjectId } from 'mongodb';
import { sealRecord } from '../../db/sealed-records.js';
import { byHome } from '../../db/shards/homes.js';
import type { Store } from '../../db/store.js';
import { ATTEMPTS_KEPT, type QueueEntry } from '../entry.js';
import { groupsOf } from '../group.js';
import { isFinal, waitMsOf, type Outcome } from '../outcome.js';
import type { Queue } from '../queue.js';
import { LEASE_FIELDS } from './lease.js';

/** This many equal outcomes repay a statement of their own, which is the cheaper kind for each entry. */
const WORTH_A_STATEMENT = 8;

export const CLAIM_FIELDS = { ...LEASE_FIELDS, session: '', leaseEndsAt: '', endsStreak: '' };

/** In a pipeline: the entry's key, once it has left its streak. */
export const OWN_KEY = { $ifNull: ['$streakKey', '$key'] };

/** In a pipeline: the entry's attempts, and one more. */
export const attemptsWith = (attempt: Document) => ({
  $slice: [{ $concatArrays: [{ $ifNull: ['$attempts', []] }, [attempt]] }, -ATTEMPTS_KEPT],
});

export const idsOf = (docs: { _id: ObjectId }[]) => ({ $in: docs.map(({ _id }) => _id) });

export interface Concluded {
  _id: ObjectId;
  /** The entry's. On a cluster, an event's outcome matches nothing without it. */
  idOwner?: string | undefined;
  streakKey?: string | undefined;
  lease: ObjectId;
  outcome: Outcome;
}

export function writesOf(store: Store, queue: Queue, lane: string, concluded: Concluded[]) {
  const now = store.clock.now();
  const inLane = { [queue.lane]: lane };
  function statementsFor(group: Concluded[], areAlike: boolean): AnyBulkWriteOperation[] {
    const { lease } = group[0]!;
    return byHome(store, queue.name, group, inLane).map(({ home, docs }) => {
      const update =
        areAlike || docs.length === 1
          ? updateFor(queue, docs[0]!.outcome, now)
          : updateForSuccesses(queue, docs, now);
      return {
        updateMany: { filter: { _id: idsOf(docs), ...inLane, ...home, lease }, update, hint: '_id_' },
      };
    });
  }

  const alike = groupsOf(
    concluded.map((one) => withSealedAttempt(store, queue, one)),
    ({ lease, outcome }) => lease.toHexString() + JSON.stringify(outcome),
  );
  const scattered = groupsOf(alike.filter(areFewSuccesses).flat(), ({ lease }) => lease.toHexString());
  return [
    ...alike.flatMap((group) => (areFewSuccesses(group) ? [] : statementsFor(group, true))),
    ...scattered.flatMap((group) => statementsFor(group, false)),
  ];
}

function areFewSuccesses(alike: Concluded[]): boolean {
  const { kind, attempt, partsDone } = alike[0]!.outcome;
  return alike.length < WORTH_A_STATEMENT && kind === 'done' && attempt !== undefined && !partsDone?.length;
}

function withSealedAttempt({ sealer }: Store, { name }: Queue, concluded: Concluded): Concluded {
  const { _id, outcome } = concluded;
  if (!outcome.attempt || !sealer.isOn) return concluded;
  const { attempts } = sealRecord(sealer, name, { _id, attempts: [outcome.attempt] });
  return { ...concluded, outcome: { ...outcome, attempt: attempts[0]! } };
}

function updateFor(queue: Queue, outcome: Outcome, now: Date): Document {
  const { kind, attempt, fields, partsDone = [] } = outcome;
  const final = isFinal(outcome);
  return {
    $set: { ...fields, ...stateAfter(queue, outcome, now) },
    $unset: { ...CLAIM_FIELDS, ...(final && { dueAt: '' }), ...((final || attempt) && { pace: '' }) },
    $rename: { streakKey: 'key' },
    ...((kind === 'retry' || kind === 'fail') && { $inc: { failures: 1 } }),
    ...(attempt && { $push: { attempts: { $each: [attempt], $slice: -ATTEMPTS_KEPT } } }),
    ...(partsDone.length > 0 && { $addToSet: { done: { $each: partsDone } } }),
  };
}

/** Does to each entry what `updateFor` would, in one statement. */
function updateForSuccesses(queue: Queue, successes: Concluded[], now: Date): Document[] {
  const place = { $indexOfArray: [successes.map(({ _id }) => _id), '$_id'] };
  const own = (valueOf: (outcome: Outcome) => unknown) => ({
    $arrayElemAt: [{ $literal: successes.map(({ outcome }) => valueOf(outcome)) }, place],
  });
  const fields = own((outcome) => Object.assign({}, outcome.fields, stateAfter(queue, outcome, now)));
  const attempts = attemptsWith(own(({ attempt }) => attempt));
  return [
    { $replaceWith: { $mergeObjects: ['$$ROOT', fields, { key: OWN_KEY, attempts }] } },
    { $unset: [...Object.keys(CLAIM_FIELDS), 'dueAt', 'pace', 'streakKey'] },
  ];
}

function stateAfter({ doneState }: Queue, outcome: Outcome, now: Date): Partial<QueueEntry> {
  if (outcome.kind === 'fail') return { state: 'failed', finishedAt: now };
  if (outcome.kind === 'done') {
    const { ignoredBecause } = outcome;
    return { state: ignoredBecause ? 'ignored' : doneState, ignoredBecause, finishedAt: now };
  }
  const waitMs = waitMsOf(outcome);
  return { state: 'pending', dueAt: waitMs === undefined ? undefined : new Date(now.getTime() + waitMs) };
}
