import type { DestinationSettings } from '../config/destination.js';
import type { Answer } from './sending/endpoint.js';
import type { Health } from './destinations/health.js';
import { throttleMs, verdictOn } from './sending/verdict.js';
import { retryAfterMs } from '../outgoing/send.js';
import { messageOf } from '../plugin/errors.js';
import { ON_TIME_MS, type DeliveryAttempt, type DeliveryDoc } from './deliveries.js';
import type { Clock } from '../db/clock.js';
import type { Outcome } from '../queue/outcome.js';
import { scrub } from '../telemetry/scrub.js';
import { endAttempt, postponedBy, retryOrFail } from '../queue/retry.js';

export function describeAttempt(
  doc: DeliveryDoc,
  clock: Clock,
  startedAt: Date,
  answer: Answer,
): DeliveryAttempt {
  const { status, reply, fault } = answer;
  const delivered = verdictOn(answer) === 'delivered';
  return Object.assign(endAttempt(doc, clock, startedAt), {
    outcome: fault?.kind ?? (delivered ? 'succeeded' : 'error'),
    error: delivered ? undefined : fault ? scrub(messageOf(fault.error)) : describeStatus(status!),
    status,
    reply,
  });
}

export function describeStatus(status: number): string {
  const isRedirect = status >= 300 && status < 400;
  return `the destination answered ${status}${isRedirect ? ', and redirects are not followed' : ''}`;
}

/** What becomes of a delivery after `answer`. `health` has already taken the answer in. */
export function outcomeOfAnswer(
  doc: DeliveryDoc,
  { retry: schedule, retryClientErrors }: Pick<DestinationSettings, 'retry' | 'retryClientErrors'>,
  { answer, attempt, health }: { answer: Answer; attempt: DeliveryAttempt; health: Health },
): Outcome<DeliveryDoc> {
  const verdict = verdictOn(answer);
  if (verdict === 'delivered') {
    const deliveredAt = new Date(attempt.startedAt.getTime() + attempt.durationMs!);
    const late = deliveredAt.getTime() - doc.createdAt.getTime() > ON_TIME_MS || undefined;
    return { kind: 'done', attempt, fields: doc.deliveredAt ? {} : { deliveredAt, late } };
  }
  if (verdict === 'refused' && !retryClientErrors) return { kind: 'fail', attempt };
  // No attempt is spent, so that enabling the destination sends this delivery too.
  if (health.disabled || attempt.outcome === 'interrupted') return { kind: 'release', attempt };

  const forMs = throttleMs(answer);
  const postponedMs = forMs === 0 ? undefined : postponedBy(doc, schedule, forMs);
  if (postponedMs === undefined) return retryOrFail(doc, schedule, attempt, retryAfterMs(answer.retryAfter));
  const notes = { fields: { postponedMs }, attempt: { ...attempt, outcome: 'retry_later' as const } };
  // It keeps its place in the queue, unless the throttle could not be recorded and so would not hold it back.
  return health.wasThrottledAfter(attempt.startedAt)
    ? { kind: 'release', ...notes }
    : { kind: 'snooze', forMs, ...notes };
}
