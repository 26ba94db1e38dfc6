// Filters and transforms are the user's code, and can block a thread as a handler can.
import { ObjectId } from 'mongodb';
import type { Settings } from '../config/resolve.js';
import { withDeadline } from '../db/deadline.js';
import type { Store } from '../db/store.js';
import { events } from '../events/events.js';
import type { Claimed, Overseer } from '../handlers/overseer.js';
import { afterAnyRest } from '../handlers/rests.js';
import { endAttempt, retryOrFail } from '../queue/retry.js';
import { record } from '../queue/worker/transitions.js';
import type { Logger } from '../telemetry/logger.js';
import { deliveries, deliveryQueue, type DeliveryDoc } from './deliveries.js';

const TRANSFORM = 'transform';

/** A filter may be asked ahead of the queue, under no lease. */
const NO_LEASE = new ObjectId(new Uint8Array(12));

/** Calls the user's function. Rejects if it takes longer than `timeout`. */
export type Call = <Result>(code: () => Result | Promise<Result>, timeout: number) => Promise<Result>;

export const callPlainly: Call = async (code, timeout) => {
  const answer = code();
  return answer instanceof Object && 'then' in answer
    ? withDeadline(timeout, Promise.resolve(answer))
    : answer;
};

function callFor(overseer: Overseer | undefined, claim: Claimed): Call {
  return (code, timeout) =>
    afterAnyRest(() => {
      overseer?.noteAttempt(claim, 1);
      const call = overseer ? () => overseer.call(claim, code) : code;
      return callPlainly(call, timeout).finally(() => overseer?.noteAttempt(claim, -1));
    });
}

/** `filter` is its name in `stoppedFilters`. */
export const callForFilter = (overseer: Overseer | undefined, _id: ObjectId, filter: string) =>
  callFor(overseer, { _id, lease: NO_LEASE, part: filter });

export const callForTransform = (overseer: Overseer | undefined, { _id, lease }: DeliveryDoc) =>
  callFor(overseer, { _id, lease: lease!, part: TRANSFORM });

/** Once their thread has ended: a transform spends its delivery's attempt, and a filter counts as having thrown. */
export async function recordStoppedPart(
  { store, settings, log }: { store: Store; settings: Settings; log: Logger },
  { _id, lease, part }: Claimed,
  why: string,
): Promise<void> {
  if (part !== TRANSFORM) {
    await events(store).updateOne({ _id }, { $addToSet: { stoppedFilters: part } });
    return log.error(
      { event: _id, filter: part, cause: why },
      'a filter was stopped, and its event will fail',
    );
  }
  const doc = await deliveries(store).findOne({ _id, lease }, { projection: { attempts: 0 } });
  if (!doc) return;
  const { destination } = doc;
  const error = new Error(`not sent: the transform failed: ${why}`);
  const attempt = endAttempt(doc, store.clock, doc.claimedAt!, { kind: 'timeout', error });
  const outcome = retryOrFail(doc, settings.destinations.get(destination)?.retry ?? [], attempt);
  await record(store, deliveryQueue, destination, [{ ...doc, lease, outcome }]);
  const next = outcome.kind === 'fail' ? 'has failed' : 'will be sent again';
  log.error({ destination, delivery: _id, cause: why }, `a transform was stopped, and its delivery ${next}`);
}
