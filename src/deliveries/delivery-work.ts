import type { DestinationSettings } from '../config/destination.js';
import { Endpoint, type Answer } from './sending/endpoint.js';
import { Health, type HealthRecord } from './destinations/health.js';
import { RateLimit } from './destinations/rate-limit.js';
import type { Message } from './sending/message.js';
import { signatureHeaders } from './sending/sign.js';
import { throttleMs, verdictOn } from './sending/verdict.js';
import type { Store } from '../db/store.js';
import { findEventsToSend, type DeliveryDoc } from './deliveries.js';
import { spanAttributes, type EventDoc } from '../events/events.js';
import { RELEASE, waitMsOf, type Outcome } from '../queue/outcome.js';
import { SharedWrites } from '../db/shared-writes.js';
import type { Logger } from '../telemetry/logger.js';
import { endAttempt, outcomeOfFailure } from '../queue/retry.js';
import type { LaneWork } from '../queue/worker/lane-work.js';
import type { WorkController } from '../queue/worker/lease.js';
import { BodyOutOfReach, type Composer } from './sending/compose.js';
import type { DeliveryMetrics } from './metrics.js';
import { describeAttempt, outcomeOfAnswer } from './outcome.js';
import type { Pauses } from './pauses.js';
import { noteOutcome } from '../queue/attempt-span.js';
import { activeTraceparent, inSpan, SpanKind } from '../telemetry/traces.js';

export interface DeliveryWorkDeps {
  store: Store;
  log: Logger;
  compose: Composer;
  metrics: DeliveryMetrics;
  pauses: Pauses;
  findEvents?: typeof findEventsToSend;
}

/** What a worker does with one destination's deliveries. */
export class DeliveryWork implements LaneWork<DeliveryDoc> {
  readonly name: string;
  readonly health: Health;
  readonly endpoint: Endpoint;
  readonly #log: Logger;
  readonly #rate: RateLimit | undefined;
  readonly #reads: SharedWrites<DeliveryDoc, EventDoc | undefined>;

  constructor(
    protected readonly deps: DeliveryWorkDeps,
    protected readonly destination: DestinationSettings,
    record?: HealthRecord,
  ) {
    const { store, log, findEvents = findEventsToSend } = deps;
    this.name = destination.name;
    this.#log = log.child({ destination: this.name });
    this.health = new Health(store, destination, this.#log, record);
    this.#rate =
      destination.rateLimit && new RateLimit(store, this.name, destination.rateLimit.gapMs, this.#log);
    this.endpoint = new Endpoint(destination);
    // Health is read with the events and not on a timer, so that a pause holds at once in every process.
    this.#reads = new SharedWrites(async (toSend) => {
      const [docs] = await Promise.all([findEvents(store, toSend), this.health.refresh()]);
      return docs;
    });
  }

  get isRated(): boolean {
    return this.destination.rateLimit !== undefined;
  }

  /** Under a `rateLimit`, no more than can have their turns soon. */
  get concurrency(): number {
    return Math.min(this.destination.concurrency, this.#rate?.room ?? Infinity);
  }

  isPaused(): boolean {
    return this.health.disabled || this.health.throttled;
  }

  close(): void {
    this.endpoint.close();
  }

  async run(doc: DeliveryDoc, controller: WorkController): Promise<Outcome<DeliveryDoc>> {
    return this.runWith(doc, await this.eventOf(doc), controller);
  }

  /** Those that ask at once share a read. */
  eventOf(doc: DeliveryDoc): Promise<EventDoc | undefined> {
    return this.#reads.add(doc, 0);
  }

  protected async runWith(
    doc: DeliveryDoc,
    event: EventDoc | undefined,
    controller: WorkController,
  ): Promise<Outcome<DeliveryDoc>> {
    if (this.isPaused() || !controller.mayGoOn()) return RELEASE;

    const { eventId: _id, source, type } = doc;
    const attributes = { 'hookkeep.destination': this.name, ...spanAttributes({ _id, source, type }) };
    const traced = { kind: SpanKind.CLIENT, attributes, parent: event?.traceparent };
    return inSpan(`deliver ${this.name}`, traced, async (span) =>
      noteOutcome(span, await this.#attempt(doc, event, controller)),
    );
  }

  async #attempt(
    doc: DeliveryDoc,
    event: EventDoc | undefined,
    controller: WorkController,
  ): Promise<Outcome<DeliveryDoc>> {
    const { store, compose, pauses } = this.deps;
    const heldBack = await pauses.holdBack(doc);
    if (heldBack) return heldBack;
    const { signal } = controller;
    const startedAt = store.clock.now();
    const outcome = await compose(this.destination, doc, event, signal)
      .then((message) => this.#sendInTurn(doc, message, controller))
      // Nothing was sent, so this says nothing of the destination's health.
      .catch((error: unknown): Outcome<DeliveryDoc> => {
        if (error instanceof BodyOutOfReach) throw error;
        const failure = { kind: signal.aborted ? 'interrupted' : 'error', error } as const;
        const attempt = endAttempt(doc, store.clock, startedAt, failure);
        const unsent = { ...attempt, error: `not sent: ${attempt.error}` };
        return outcomeOfFailure(doc, this.destination.retry, unsent, failure);
      });
    if (outcome.attempt) this.report(doc, outcome);
    return outcome;
  }

  async #sendInTurn(
    doc: DeliveryDoc,
    message: Message,
    controller: WorkController,
  ): Promise<Outcome<DeliveryDoc>> {
    const send = () => this.#send(doc, message, controller);
    if (!this.#rate) return send();
    return (await this.#rate.inTurn(async () => (controller.mayGoOn() ? send() : undefined))) ?? RELEASE;
  }

  async #send(
    doc: DeliveryDoc,
    { headers, body }: Message,
    controller: WorkController,
  ): Promise<Outcome<DeliveryDoc>> {
    const { secrets } = this.destination;
    const traceparent = activeTraceparent();
    const signed: Message['headers'] = Object.assign(
      {},
      this.destination.headers,
      traceparent && { traceparent },
      headers,
      signatureHeaders(secrets, doc._id.toHexString(), body, this.deps.store.clock.now()),
    );
    signed['hookkeep-attempt'] = String((doc.failures ?? 0) + 1);
    // Format 1 does not count replays.
    if (doc.replay) signed['hookkeep-replay'] = String(doc.replays ?? 1);
    // Making the message can take long enough for another delivery to be told to wait.
    if (this.isPaused()) return RELEASE;
    if (!controller.mayGoOn()) throw controller.signal.reason;
    return this.post(doc, { headers: signed, body }, controller.signal);
  }

  /** The one step in which a pull destination, or a tenant's endpoint, differs. */
  protected async post(doc: DeliveryDoc, message: Message, stop: AbortSignal): Promise<Outcome<DeliveryDoc>> {
    const startedAt = this.deps.store.clock.now();
    return this.conclude(doc, startedAt, await this.endpoint.post(message, stop));
  }

  protected async conclude(doc: DeliveryDoc, startedAt: Date, answer: Answer): Promise<Outcome<DeliveryDoc>> {
    const attempt = describeAttempt(doc, this.deps.store.clock, startedAt, answer);
    if (attempt.outcome !== 'interrupted')
      await this.health.observe({ verdict: verdictOn(answer), startedAt, throttleMs: throttleMs(answer) });
    return outcomeOfAnswer(doc, this.destination, { answer, attempt, health: this.health });
  }

  protected report(doc: DeliveryDoc, result: Outcome<DeliveryDoc>): void {
    const { store, metrics } = this.deps;
    const { kind, fields, attempt } = result;
    const destination = this.name;
    const { number, outcome, durationMs, error } = attempt!;
    metrics.attempts.observe({ destination, outcome }, durationMs! / 1000);
    if (kind === 'done') metrics.finished.inc({ destination, state: 'delivered' });
    if (kind === 'fail') metrics.finished.inc({ destination, state: 'failed' });
    if (fields?.deliveredAt) {
      metrics.timeToDeliver.observe({ destination }, store.clock.since(doc.createdAt) / 1000);
      metrics.attemptsNeeded.observe({ destination }, number);
    }
    if (kind === 'done' || outcome === 'retry_later') return;

    const details = { delivery: doc._id, event: doc.eventId, type: doc.type, attempt: number, error };
    if (kind === 'fail')
      this.#log.error(details, 'a delivery failed, and is not sent again unless it is replayed');
    else
      this.#log.warn(
        { ...details, retryAt: store.clock.after(waitMsOf(result) ?? 0) },
        'a delivery did not succeed, and will be sent again',
      );
  }
}
