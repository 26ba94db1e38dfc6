import type { SourceSettings } from '../config/source.js';
import type { Store } from '../db/store.js';
import { spanAttributes, type EventAttempt, type EventDoc } from '../events/events.js';
import { withEvent } from '../events/ingest/payload-room.js';
import { progressOf, type Progress } from '../events/progress.js';
import type { SaveStep } from '../events/steps.js';
import { isPermanent, messageOf, PermanentError } from '../plugin/errors.js';
import type { Refetcher } from '../provider-api/refetch.js';
import { isFinal, waitMsOf, type Outcome } from '../queue/outcome.js';
import { endAttempt, outcomeOfFailure } from '../queue/retry.js';
import type { Blame } from '../queue/worker/blame.js';
import type { LaneWork } from '../queue/worker/lane-work.js';
import type { WorkController } from '../queue/worker/lease.js';
import { holdIfDeleted } from '../sources/tenants/hold.js';
import type { Tenants } from '../sources/tenants/index.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import { beginRun, createContext } from './context.js';
import { afterRunningAlone } from './alone.js';
import { holdUntil } from './hold.js';
import { afterAnyRest } from './rests.js';
import { runHandlers, type HandlerFailure } from './run-handlers.js';
import { noteOutcome } from '../queue/attempt-span.js';
import { inSpan, SpanKind } from '../telemetry/traces.js';
import type { Overseer } from './overseer.js';

type EventOutcome = Outcome<EventDoc>;

/** Whether this process may take a source's events: it is not paused, nor left to a later worker. */
export interface SourceGate {
  isClosed(source: string): boolean;
  refresh(): Promise<void>;
}

/** What the filters and the destinations make of an event. */
export interface Routed {
  /** Whether its source's filter lets it through. */
  passes: boolean;
  /** Whether any destination gets it. */
  forwarded: boolean;
  filteredFrom: string[];
  /** What a filter threw. */
  fault?: unknown;
}

export interface EventWorkDeps {
  store: Store;
  metrics: Metrics;
  log: Logger;
  refetch: Refetcher;
  tenants: Pick<Tenants, 'isLive'>;
  saveStep: SaveStep;
  blame: Blame;
  gate: SourceGate;
  overseer?: Overseer | undefined;
  /** Asks the filters, and makes the deliveries that the event is still owed. */
  route: (source: SourceSettings, doc: EventDoc) => Promise<Routed>;
}

/** What a worker does with one source's events. */
export class EventWork implements LaneWork<EventDoc> {
  readonly concurrency: number;

  constructor(
    private readonly deps: EventWorkDeps,
    private readonly source: SourceSettings,
  ) {
    this.concurrency = source.concurrency;
  }

  isPaused(): boolean {
    return this.deps.gate.isClosed(this.source.name);
  }

  refresh(): Promise<void> {
    return this.deps.gate.refresh();
  }

  async run(doc: EventDoc, controller: WorkController): Promise<EventOutcome> {
    const held = await holdIfDeleted(this.deps.tenants, doc);
    if (held) return held;
    const routed = await this.deps.route(this.source, doc);
    const traced = { kind: SpanKind.CONSUMER, attributes: spanAttributes(doc), parent: doc.traceparent };
    const outcome = await inSpan(`handle ${doc.source}`, traced, async (span) =>
      noteOutcome(span, await this.#handle(doc, routed, controller)),
    );
    const { filteredFrom } = routed;
    const fields = Object.assign({}, outcome.fields);
    if (doc.unrouted) fields.unrouted = false;
    // So that a replay asks them again.
    if (doc.stoppedFilters && isFinal(outcome)) fields.stoppedFilters = [];
    if (doc.filteredFrom ?? filteredFrom[0]) fields.filteredFrom = filteredFrom;
    return Object.assign({}, outcome, { fields });
  }

  async #handle(doc: EventDoc, routed: Routed, controller: WorkController): Promise<EventOutcome> {
    const { passes, forwarded, filteredFrom, fault } = routed;
    const keys = this.source.handlers.map(({ pattern }) => pattern);
    const progress = progressOf(doc, keys);
    if (!passes || progress.toRun.length + progress.skipped.length === 0) {
      if (fault) return this.#failFor(doc, fault);
      if (passes && forwarded) return { kind: 'done' };
      return { kind: 'done', ignoredBecause: passes && filteredFrom.length === 0 ? 'unwanted' : 'filtered' };
    }

    const attempted = await this.#attemptUnlessDeadly(doc, progress, controller);
    const outcome = doc.alone ? afterRunningAlone(doc.alone, progress, attempted) : attempted;
    if (!fault || outcome.kind !== 'done') return outcome;
    // One destination's filter holds up no handler. The replay that mends its throw skips those that have run.
    const partsDone =
      doc.alone?.was === 'processed' ? [...progress.toRun, ...progress.skipped] : progress.toRun;
    return { ...this.#failFor(doc, fault), fields: outcome.fields ?? {}, partsDone };
  }

  /** A filter would throw again, so the event waits for an operator. */
  #failFor(doc: EventDoc, fault: unknown): EventOutcome {
    const error = new PermanentError(messageOf(fault), { cause: fault });
    return this.#conclude(doc, this.deps.store.clock.now(), { kind: 'error', error });
  }

  async #attemptUnlessDeadly(doc: EventDoc, progress: Progress, controller: WorkController) {
    const { store, blame } = this.deps;
    if (blame.convicts(doc)) {
      const error = new PermanentError(
        'the process died or froze each time that it handled this event alone',
      );
      return this.#conclude(doc, store.clock.now(), { kind: 'error', error });
    }
    let leftRunning: Promise<unknown> | undefined;
    const outcome = await blame.watch(doc, controller, () =>
      this.#attempt(doc, progress, controller, (ended) => void (leftRunning = ended)),
    );
    // Only out here, where no other event waits for its room in the heap, or to run alone.
    if (leftRunning && doc.key) await holdUntil(leftRunning, this.deps, doc, controller);
    return outcome;
  }

  async #attempt(
    doc: EventDoc,
    progress: Progress,
    controller: WorkController,
    onLeftRunning: (ended: Promise<unknown>) => void,
  ): Promise<EventOutcome> {
    const { deps, source } = this;
    const handlers = source.handlers.filter(({ pattern }) => progress.toRun.includes(pattern));
    const startedAt = deps.store.clock.now();
    try {
      return await withEvent(deps.store, source.provider, doc, async (event) => {
        const run = beginRun(deps, { doc, event, progress }, controller);
        const contextFor = (pattern: string) => createContext(deps, deps.refetch, run, pattern);
        const { done, failure } = await afterAnyRest(() =>
          runHandlers(run, {
            handlers,
            timeout: source.timeout,
            overseer: deps.overseer,
            controller,
            contextFor,
            onLeftRunning,
          }),
        );
        const outcome = this.#conclude(doc, startedAt, failure);
        if (done.length === 0 || (!failure && !doc.alone)) return outcome;
        const doneWithoutCommit = [
          ...(doc.doneWithoutCommit ?? []),
          ...done.filter((key) => !run.transacted.has(key)),
        ];
        return { ...outcome, partsDone: done, fields: { ...outcome.fields, doneWithoutCommit } };
      });
    } catch (error) {
      if (!isPermanent(error)) throw error;
      return this.#conclude(doc, startedAt, { kind: 'error', error });
    }
  }

  #conclude(doc: EventDoc, startedAt: Date, failure?: HandlerFailure): EventOutcome {
    const attempt: EventAttempt = endAttempt(doc, this.deps.store.clock, startedAt, failure);
    attempt.handler = failure?.handler;
    const outcome: EventOutcome = failure
      ? outcomeOfFailure(doc, this.source.retry, attempt, failure)
      : { kind: 'done', attempt };
    this.#report(doc, outcome, failure);
    return outcome;
  }

  #report(doc: EventDoc, outcome: EventOutcome, failure?: HandlerFailure): void {
    const { store, metrics, log } = this.deps;
    const source = this.source.name;
    const attempt = outcome.attempt!;
    metrics.attempts.observe({ source, outcome: attempt.outcome }, attempt.durationMs! / 1000);
    if (!failure && !doc.replay)
      metrics.handling.observe({ source }, Math.max(0, store.clock.since(doc.receivedAt)) / 1000);
    if (!failure || outcome.kind === 'snooze') return;

    const { error: err, handler } = failure;
    const details = {
      source,
      tenant: doc.tenant,
      event: doc._id,
      type: doc.type,
      handler,
      attempt: attempt.number,
      err,
    };
    if (outcome.kind === 'fail')
      return log.error(details, 'an event failed, and will not run again unless it is replayed');
    const retryAt = store.clock.after(waitMsOf(outcome) ?? 0);
    log.warn({ ...details, retryAt }, 'an attempt did not succeed, and the event will run again');
  }
}
