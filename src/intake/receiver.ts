import { DEFAULT_MAX_BODY_SIZE } from '../config/source.js';
import { conflictAmong } from '../events/ingest/arrival.js';
import { inspect, type Accepted } from '../events/ingest/inspect.js';
import { visit } from '../events/issuer/ask.js';
import { Redactor } from '../requests/redact.js';
import { refusal, type Refusal } from '../requests/refusal.js';
import { withDeadline } from '../db/deadline.js';
import { asSent, asStored } from './arrival.js';
import { ByteBudget } from './byte-budget.js';
import { limitedAs, type Exchange } from './exchange.js';
import { findTenant, findTenantAgain, type Missing } from './find-tenant.js';
import { Limit } from './limits.js';
import { readBody, type Body } from './read-body.js';
import { rateLimited, Refusals, type Answer } from './refusals.js';
import { SmallUploads } from './small-uploads.js';
import { cutShort, unknownSource, unknownTenant } from './unread.js';
import type { IntakeDeps } from './dependencies.js';

/** From the body's last byte. It leaves time to answer 503 within 4 s. */
const ANSWER_WITHIN_MS = 3400;
/** A large body gets longer, to be parsed and written. */
const SLOWEST_BYTES_PER_MS = 5000;

const UNREADABLE_SECRET = 'a stored secret that might match cannot be decrypted';

/** The request path: limit, read, inspect, then store, spool or refuse. It throws when the answer must be 503. */
export class Receiver {
  readonly #bytesInFlight = new ByteBudget(64 * 2 ** 20);
  readonly #narrowLane = new ByteBudget(8 * 2 ** 20);
  readonly #smallUploads = new SmallUploads(32 * 2 ** 20);
  readonly #ceiling: Limit | undefined;
  readonly #redactor: Redactor;
  readonly #refusals: Refusals;

  constructor(private readonly deps: IntakeDeps) {
    const { rateLimit, sources } = deps.settings;
    this.#ceiling = rateLimit.requests ? new Limit(rateLimit.requests) : undefined;
    this.#redactor = new Redactor(sources.values());
    this.#refusals = new Refusals(deps, this.#redactor);
  }

  async receive(exchange: Exchange): Promise<Answer> {
    // The body is read meanwhile, since it is lost if its sender hangs up first.
    const finding = findTenant(this.deps, exchange);
    const limited = this.#ceiling && !finding && (await this.#spendCeiling(exchange));
    if (limited) return limited;

    const lane = () => (this.#refusals.isOverLimit(exchange) ? this.#narrowLane : this.#bytesInFlight);
    const limit = exchange.source?.maxBodySize ?? DEFAULT_MAX_BODY_SIZE;
    const body = await readBody(exchange.request, limit, this.#smallUploads, lane);
    const withinMs = ANSWER_WITHIN_MS + Math.floor(body.bytes.length / SLOWEST_BYTES_PER_MS);
    const judging = finding ? this.#judgeOnceFound(exchange, body, finding) : this.#judge(exchange, body);
    return withDeadline(withinMs, judging.finally(body.release)).catch((error: unknown) => {
      this.#refusals.noteUnrecorded(exchange, 'unavailable', body);
      throw error;
    });
  }

  async #spendCeiling(exchange: Exchange): Promise<Answer | undefined> {
    const retryAfter = await this.#ceiling?.spend(limitedAs(exchange), exchange.request, exchange.response);
    if (!retryAfter) return undefined;
    this.#refusals.noteUnrecorded(exchange, 'rate_limited');
    return rateLimited(retryAfter);
  }

  async #judgeOnceFound(
    exchange: Exchange,
    body: Body,
    finding: Promise<Missing | undefined>,
  ): Promise<Answer> {
    const missing = await finding;
    const limited = await this.#spendCeiling(exchange);
    if (limited) return limited;
    if (!missing || body.cutShort === 'no_room') return this.#judge(exchange, body);
    if (missing === 'unknown') return this.#refusals.refuse(exchange, unknownTenant(exchange), body);
    const cause = 'the tenant could not be looked up, since the database did not answer';
    if (body.cutShort) throw new Error(cause);
    return this.#refusals.postpone(exchange, refusal('unknown_tenant', 'signed', cause), body, cause);
  }

  async #judge(exchange: Exchange, body: Body): Promise<Answer> {
    const { keyring, settings, environment } = this.deps;
    const { source, meant, sender, receivedAt } = exchange;
    const refuse = (why: Refusal) => this.#refusals.refuse(exchange, why, body);
    if (body.cutShort === 'no_room') throw new Error('too many bytes are in flight');
    if (!source) return refuse(unknownSource(settings.sources.get(meant ?? '')));
    if (body.cutShort) return refuse(cutShort(body.cutShort, source));

    const request = asSent(exchange, body, environment.publicUrl);
    const inspection = await inspect(source, request, keyring.live(source), receivedAt, sender);
    if (inspection.kind === 'accepted') return this.#store(exchange, inspection, body);
    if (inspection.kind === 'answered') {
      const failure =
        inspection.visit === undefined ? undefined : await visit(source, inspection.visit, sender);
      return failure ? refuse(failure) : { outcome: 'answered', reply: inspection.reply };
    }
    const tenant = source.connection && (await findTenantAgain(this.deps, exchange));
    if (tenant === 'changed') return this.#judge(exchange, body);
    const isSigned = inspection.standing === 'signed';
    if (isSigned && keyring.hasUnreadable(source))
      return this.#refusals.postpone(exchange, inspection, body, UNREADABLE_SECRET);
    return this.#refusals.refuse(exchange, inspection, body, isSigned && tenant === 'unreachable');
  }

  async #store(exchange: Exchange, accepted: Accepted, body: Body): Promise<Answer> {
    const { spooling, traffic } = this.deps;
    const { events, secret, reply } = accepted;
    const arrival = asStored(exchange, body, accepted, this.#redactor);
    const receipts = await spooling.storeRequest(arrival, accepted, {
      routeOf: () => this.#refusals.routeOf(exchange),
      onSpooled: () => (exchange.isSpooled = true),
    });
    if (!receipts) return { outcome: 'accepted', reply };
    if (!Array.isArray(receipts)) return this.#refusals.refuse(exchange, receipts, body);
    traffic.noteAccepted(exchange.name, secret.id, exchange.receivedAt);

    const conflict = conflictAmong(events, receipts);
    if (conflict) await this.#refusals.record(exchange, conflict, body);
    const nothingNew = receipts.length > 0 && receipts.every(({ result }) => result === 'duplicate');
    return { outcome: conflict ? 'conflict' : nothingNew ? 'duplicate' : 'accepted', reply };
  }

  stop(): void {
    this.#ceiling?.stop();
    this.#refusals.stop();
  }
}
