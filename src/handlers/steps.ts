import type { FinishedStep } from '../events/steps.js';
import { PermanentError } from '../plugin/errors.js';
import { bytesOf, decodeResult, encodeResult, ROOM_FOR_RESULTS } from './step-result.js';

const MOST_STEPS = 1000;

/** Leaves its key within the 255 characters that APIs commonly allow. */
const LONGEST_NAME = 200;

export interface StepsOptions {
  idempotencyKey: string;
  attempt: number;
  /** In earlier attempts. */
  finished: FinishedStep[];
  /** The keys of the event's handlers that this attempt passes over. Their steps' names are taken. */
  skipped: string[];
  now: () => Date;
  /** Throws if no more work may begin. */
  checkGoOn: (name: string) => void;
  /** Resolves once the step is durable. */
  save: (step: FinishedStep) => Promise<void>;
}

/** Turns what a step's work gave into its record. */
type Finish = (value: unknown) => FinishedStep;

/** The steps of one attempt at one event. It knows no database, so `hookkeep/testing` keeps the same rules. */
export class Steps {
  readonly #finished: Map<string, FinishedStep>;
  readonly #used: Set<string>;
  readonly #inFlight = new Set<Promise<unknown>>();
  #count: number;
  #room = ROOM_FOR_RESULTS;
  #ended = false;

  constructor(private readonly options: StepsOptions) {
    const { finished, skipped } = options;
    this.#finished = new Map(finished.map((step) => [step.name, step]));
    this.#used = new Set(finished.filter(({ handler }) => skipped.includes(handler)).map(({ name }) => name));
    this.#count = finished.length;
    for (const { result } of finished) this.#room -= bytesOf(result);
  }

  run(handler: string, name: string, work: (step: { key: string }) => unknown): Promise<unknown> {
    return this.runAndSave(handler, name, async (finish) => {
      // Saved even with a result that cannot be kept, so that the work does not run again.
      const step = finish(await work({ key: `${this.options.idempotencyKey}:${name}` }));
      await this.options.save(step);
      return step;
    });
  }

  /** For work that saves its own record, as a transaction does. */
  runAndSave(
    handler: string,
    name: string,
    work: (finish: Finish) => Promise<FinishedStep>,
  ): Promise<unknown> {
    return this.track(this.#once(handler, name, work).then(resultOf));
  }

  /** The attempt will not end before `work` has settled. */
  track<Result>(work: Promise<Result>): Promise<Result> {
    const forget = () => this.#inFlight.delete(work);
    this.#inFlight.add(work);
    work.then(forget, forget);
    return work;
  }

  get isBusy(): boolean {
    return this.#inFlight.size > 0;
  }

  /** Waits for what a handler did not await, and throws what that throws. */
  async finish(): Promise<void> {
    while (this.isBusy) await Promise.all(this.#inFlight);
  }

  /** No step begins after this. Those that have begun are waited for, since they can be saved only under the lease. */
  async end(): Promise<void> {
    this.#ended = true;
    if (this.isBusy) await Promise.allSettled(this.#inFlight);
  }

  async #once(handler: string, name: string, work: (finish: Finish) => Promise<FinishedStep>) {
    this.#take(name);
    const finished = this.#finished.get(name);
    if (finished) return finished;
    if (++this.#count > MOST_STEPS) throw new PermanentError(`An event can have up to ${MOST_STEPS} steps.`);
    const { attempt, now, checkGoOn } = this.options;
    checkGoOn(name);

    const startedAt = performance.now();
    let bytes = 0;
    return work((value) => {
      // A transaction that met a conflict finishes more than once.
      this.#room += bytes;
      const encoded = encodeResult(value, this.#room);
      this.#room -= bytes = bytesOf(encoded.result);
      const durationMs = Math.round(performance.now() - startedAt);
      return { name, handler, attempt, finishedAt: now(), durationMs, ...encoded };
    });
  }

  #take(name: string): void {
    if (typeof name !== 'string' || name === '' || name.length > LONGEST_NAME || !name.isWellFormed())
      throw new PermanentError(
        `A step needs a name of 1 to ${LONGEST_NAME} characters: step('charge', work).`,
      );
    if (this.#ended) throw new Error(`The step "${name}" began after its attempt had ended.`);
    if (this.#used.has(name))
      throw new PermanentError(
        `The step name "${name}" is used twice. All of an event's handlers share the names.`,
      );
    this.#used.add(name);
  }
}

/** From the JSON text even the first time, so that every attempt sees the same. */
function resultOf({ name, result, error }: FinishedStep): unknown {
  if (error === undefined) return decodeResult(result);
  throw new PermanentError(
    `The step "${name}" has run, but ${error}. It runs again only under a new name, or in a replay from the start.`,
  );
}
