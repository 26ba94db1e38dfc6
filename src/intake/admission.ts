import { DEFAULT_MAX_BODY_SIZE } from '../config/source.js';
import { refusal } from '../requests/refusal.js';
import { ByteBudget } from './byte-budget.js';
import type { IntakeDeps } from './dependencies.js';
import { limitedAs, type Exchange } from './exchange.js';
import type { Missing } from './find-tenant.js';
import { Limit } from './limits.js';
import { readBody, type Body } from './read-body.js';
import { rateLimited, type Answer, type Refusals } from './refusals.js';
import { SmallUploads } from './small-uploads.js';
import { unknownTenant } from './unread.js';

/** What a request must pass before it is judged. An answer from here turns it away. */
export class Admission {
  readonly #bytesInFlight = new ByteBudget(64 * 2 ** 20);
  readonly #narrowLane = new ByteBudget(8 * 2 ** 20);
  readonly #smallUploads = new SmallUploads(32 * 2 ** 20);
  readonly #ceiling: Limit | undefined;

  constructor(
    { settings: { rateLimit } }: IntakeDeps,
    private readonly refusals: Refusals,
  ) {
    this.#ceiling = rateLimit.requests ? new Limit(rateLimit.requests) : undefined;
  }

  get limitsRate(): boolean {
    return this.#ceiling !== undefined;
  }

  async limitRate(exchange: Exchange): Promise<Answer | undefined> {
    const retryAfter = await this.#ceiling?.spend(limitedAs(exchange), exchange.request, exchange.response);
    if (!retryAfter) return undefined;
    this.refusals.noteUnrecorded(exchange, 'rate_limited');
    return rateLimited(retryAfter);
  }

  /** Chunks that are parsed before this is called, as during any `await`, escape the count of a flood. */
  read(exchange: Exchange): Promise<Body> {
    const lane = () => (this.refusals.isOverLimit(exchange) ? this.#narrowLane : this.#bytesInFlight);
    const limit = exchange.source?.maxBodySize ?? DEFAULT_MAX_BODY_SIZE;
    return readBody(exchange.request, limit, this.#smallUploads, lane);
  }

  /** Each tenant has a rate of its own, so that is limited only now. */
  async awaitTenant(
    exchange: Exchange,
    body: Body,
    finding: Promise<Missing | undefined>,
  ): Promise<Answer | undefined> {
    const missing = await finding;
    const limited = await this.limitRate(exchange);
    if (limited || !missing || body.cutShort === 'no_room') return limited;
    if (missing === 'unknown') return this.refusals.refuse(exchange, unknownTenant(exchange), body);
    const cause = 'the tenant could not be looked up, since the database did not answer';
    if (body.cutShort) throw new Error(cause);
    return this.refusals.postpone(exchange, refusal('unknown_tenant', 'signed', cause), body, cause);
  }

  stop(): void {
    this.#ceiling?.stop();
  }
}
