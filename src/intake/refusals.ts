import { methodsOf } from '../events/ingest/inspect.js';
import { redactBody } from '../requests/body-secrets.js';
import type { Redactor } from '../requests/redact.js';
import { type Refusal, REJECT_STATUS, type Standing } from '../requests/refusal.js';
import type { Reply } from '../plugin/request.js';
import type { Scheme } from '../plugin/scheme.js';
import { DropTally, type DropCause } from '../rejects/room/drops.js';
import { RejectLog } from '../rejects/log.js';
import { JUNK_SHARE, TRIMMED_SHARE } from '../rejects/room/room.js';
import type { RejectDoc } from '../rejects/rejects.js';
import { toReject, type NewReject, type Route } from '../rejects/to-reject.js';
import { scrubberOf } from '../requests/own-secrets.js';
import { scrub } from '../telemetry/scrub.js';
import { limitedAs, type Exchange } from './exchange.js';
import type { Freshness } from './find-tenant.js';
import { Limit } from './limits.js';
import { looksSigned } from './looks-signed.js';
import { PREFIX_BYTES, type Body } from './read-body.js';
import { errorReply } from './respond.js';
import type { IntakeDeps } from './dependencies.js';

/** Of `rejectBytes`: a larger body could not stay. */
const LARGEST_SHARE = TRIMMED_SHARE - JUNK_SHARE.least;

const UNREADABLE_SECRET = 'a stored secret that might match cannot be decrypted';

const BUSY_SECONDS = 5;
const RETRY_SOON = errorReply(503, 'unavailable', { 'Retry-After': String(BUSY_SECONDS) });

export interface Answer {
  /** As in the `outcome` label of `hookkeep_requests_total`. */
  outcome: string;
  reply: Reply;
}

export function rateLimited(retryAfter: number): Answer {
  return {
    outcome: 'rate_limited',
    reply: errorReply(429, 'rate_limited', { 'Retry-After': String(retryAfter) }),
  };
}

/** Puts refusals on record: junk as far as its sender's rate limit allows, and all that might be genuine. */
export class Refusals {
  readonly #log: RejectLog;
  readonly #limit: Limit;
  readonly #drops: DropTally;
  readonly #schemes: Scheme[];

  constructor(
    private readonly deps: IntakeDeps,
    private readonly redactor: Redactor,
  ) {
    const { store, log, settings } = deps;
    this.#drops = new DropTally(store, log, (name) => settings.sources.has(name));
    this.#log = new RejectLog(deps, this.#drops);
    this.#limit = new Limit(settings.rateLimit.rejects);
    this.#schemes = [
      ...new Set([...settings.sources.values()].flatMap(({ provider }) => provider?.scheme ?? [])),
    ];
  }

  /** `mayBeStale`: it was judged by secrets that may have been replaced, so its sender is asked to retry. */
  async refuse(exchange: Exchange, refusal: Refusal, body: Body, mayBeStale = false): Promise<Answer> {
    const { request, response, source } = exchange;
    const { reason } = refusal;
    const status = mayBeStale ? 503 : REJECT_STATUS[reason];
    const allow = source && status === 405 ? { Allow: methodsOf(source.provider).join(', ') } : undefined;
    const explained = mayBeStale ? RETRY_SOON : errorReply(status, reason, allow);
    const reply = source?.provider.bareRefusals ? { status, headers: explained.headers } : explained;

    const standing =
      refusal.standing === 'junk' && this.#looksSigned(exchange, body) ? 'signed' : refusal.standing;
    const retryAfter = await this.#limit.spend(limitKey(exchange, standing), request, response);
    // Some senders take any 4xx as the end of their retries.
    const keepsStatus = status === 503 || (status === 401 && source?.provider.probesWithBadSignatures);
    const limited = (seconds: number) =>
      keepsStatus ? { outcome: 'rate_limited', reply } : rateLimited(seconds);
    const answer = retryAfter === undefined ? { outcome: reason, reply } : limited(retryAfter);
    const isBusy = await this.#keep(exchange, { ...refusal, standing }, body, answer);
    return isBusy ? limited(retryAfter ?? BUSY_SECONDS) : answer;
  }

  /** For what `inspect` refused. A signature that matches no secret here may match one that this process lacks. */
  refuseUnverified(exchange: Exchange, refusal: Refusal, body: Body, secrets: Freshness): Promise<Answer> {
    const source = exchange.source!;
    if (refusal.standing !== 'signed') return this.refuse(exchange, refusal, body);
    if (this.deps.keyring.hasUnreadable(source))
      return this.postpone(exchange, refusal, body, UNREADABLE_SECRET);
    // A provider that probes would drop the URL for any answer but 401.
    const mayBeStale = secrets === 'unsure' && !source.provider.probesWithBadSignatures;
    return this.refuse(exchange, refusal, body, mayBeStale);
  }

  /** Writes what is worth keeping, and counts what is lost. Gives true if too much was waiting to be written. */
  async #keep(
    exchange: Exchange,
    refusal: Refusal,
    body: Body,
    { outcome, reply }: Answer,
  ): Promise<boolean> {
    const isLimited = outcome === 'rate_limited';
    const mightBeGenuine = refusal.standing !== 'junk';
    // Part of a body can never be verified, so it is kept as junk is.
    const isRecoverable = mightBeGenuine && !body.cutShort && this.#fits(body, refusal.standing);
    let isBusy = false;
    if (isRecoverable || !isLimited) {
      const standing = isRecoverable ? refusal.standing : 'junk';
      const reject = this.#toReject(exchange, { ...refusal, standing }, body, reply.status!);
      const writing = this.#write(exchange, reject);
      // The log and the spool bound these bytes from here on, so no genuine request waits for the write.
      body.release();
      const written = await writing;
      if (written && !isLimited) this.#report(reject);
      isBusy = !written;
    }
    if (isRecoverable && isBusy) this.#drop(exchange, 'unavailable');
    if (mightBeGenuine && !isRecoverable) this.#drop(exchange, body.cutShort ? 'cut_short' : 'room');
    return isBusy;
  }

  /** For a request that cannot be judged now: it is kept, and the sender is asked to retry. */
  async postpone(exchange: Exchange, refusal: Refusal, body: Body, cause: string): Promise<Answer> {
    await this.record(exchange, refusal, body, 503);
    this.deps.log.error(
      { source: exchange.label, address: exchange.address, cause },
      'answered 503 unavailable',
    );
    return { outcome: 'unavailable', reply: RETRY_SOON };
  }

  /** Keeps all of a request, whatever the rate limit, or throws. */
  async record(
    exchange: Exchange,
    refusal: Refusal,
    body: Body,
    status: number = REJECT_STATUS[refusal.reason],
  ): Promise<void> {
    if (!this.#fits(body, refusal.standing))
      throw new Error('the request is larger than retention.rejectBytes');
    const reject = this.#toReject(exchange, refusal, body, status);
    if (!(await this.#write(exchange, reject))) throw new Error('too many rejects are waiting to be written');
    this.#report(reject);
  }

  /** False if too much is waiting to be written. The spool stands behind all but junk. */
  async #write(exchange: Exchange, reject: NewReject): Promise<boolean> {
    const write = async () => (await this.#log.add(reject)?.then(() => true)) ?? false;
    if (reject.standing === 'junk') return write();
    return (await this.deps.spooling.storeRefusal(reject, write, () => (exchange.isSpooled = true))) ?? true;
  }

  /** Counts a request that was turned away with no record, if it might be genuine. */
  noteUnrecorded(exchange: Exchange, cause: DropCause, body?: Body): void {
    if (!exchange.isSpooled && this.#looksSigned(exchange, body)) this.#drop(exchange, cause);
  }

  #drop(exchange: Exchange, cause: DropCause): void {
    const scope = { source: sourceNameOf(exchange), tenant: exchange.source?.connection?.tenant };
    this.#drops.note(scope, exchange.receivedAt, cause);
  }

  #looksSigned(exchange: Exchange, body?: Body): boolean {
    return looksSigned(
      exchange,
      exchange.source ? [exchange.source.provider.scheme] : this.#schemes,
      body?.bytes,
    );
  }

  #fits({ bytes }: Body, standing: Standing): boolean {
    const share = standing === 'junk' ? JUNK_SHARE.most : LARGEST_SHARE;
    return bytes.length <= this.deps.settings.retention.rejectBytes * share;
  }

  #report({ _id, source, tenant, reason, detail, address }: RejectDoc): void {
    this.deps.log.warn({ reject: _id, source, tenant, reason, detail, address }, 'refused a request');
  }

  #toReject(exchange: Exchange, refusal: Refusal, body: Body, status: number): NewReject {
    const { request, receivedAt } = exchange;
    const keepsPrefix =
      (refusal.reason === 'too_large' && body.cutShort) || !this.#fits(body, refusal.standing);
    // A copy, since a view would hold the whole body in memory.
    const kept = keepsPrefix ? Buffer.from(body.bytes.subarray(0, PREFIX_BYTES)) : body.bytes;
    const scheme = exchange.source?.provider.scheme;
    const bytes = redactBody(scheme, kept);
    const refused = {
      receivedAt,
      method: request.method,
      headers: this.redactor
        .at(exchange.source)
        .rejectedHeaders(request.rawHeaders, scheme?.signsInAuthorization),
      body: bytes,
      truncated: body.cutShort !== undefined || kept.length < body.bytes.length,
    };
    const detail = refusal.detail && scrubberOf(exchange.source)(refusal.detail);
    return toReject(this.routeOf(exchange), refused, { ...refusal, detail }, status);
  }

  routeOf(exchange: Exchange): Route {
    const { request, source, tenant, label, address, sender } = exchange;
    const path = this.redactor.at(source).rejectedPath(request.url, source?.provider.scheme.signsUrl);
    return { source: sourceNameOf(exchange), tenant, room: label, address, sender, path };
  }

  isOverLimit(exchange: Exchange): boolean {
    return (['junk', 'signed'] as const).some((standing) =>
      this.#limit.isExhausted(limitKey(exchange, standing)),
    );
  }

  stop(): void {
    this.#limit.stop();
    this.#drops.stop();
  }
}

/** One that was sent to a wrong path of a source is filed under that source, so that its recovery finds it. */
function sourceNameOf({ label, meant, name }: Exchange): string {
  return label || meant || scrub(name).slice(0, 128).toWellFormed();
}

/** Each standing is counted apart, so that junk from behind the same proxy does not change what others are told. */
function limitKey(exchange: Exchange, standing: Standing): string {
  return `${limitedAs(exchange)} ${exchange.label} ${standing}`;
}
