import { withDeadline } from '../db/deadline.js';
import { conflictAmong } from '../events/ingest/arrival.js';
import { inspect, type Accepted } from '../events/ingest/inspect.js';
import { visit } from '../events/issuer/ask.js';
import { Redactor } from '../requests/redact.js';
import type { Refusal } from '../requests/refusal.js';
import { Admission } from './admission.js';
import { asSent, asStored } from './arrival.js';
import type { IntakeDeps } from './dependencies.js';
import type { Exchange } from './exchange.js';
import { checkSecrets, findTenant } from './find-tenant.js';
import type { Body } from './read-body.js';
import { Refusals, type Answer } from './refusals.js';
import { cutShort, unknownSource } from './unread.js';

/** From the body's last byte. It leaves time to answer 503 within 4 s. */
const ANSWER_WITHIN_MS = 3400;
/** A large body gets longer, to be parsed and written. */
const SLOWEST_BYTES_PER_MS = 5000;

const timeFor = ({ bytes }: Body) => ANSWER_WITHIN_MS + Math.floor(bytes.length / SLOWEST_BYTES_PER_MS);

/** The request path: limit, read, inspect, then store, spool or refuse. It throws when the answer must be 503. */
export class Receiver {
  readonly #redactor: Redactor;
  readonly #refusals: Refusals;
  readonly #admission: Admission;

  constructor(private readonly deps: IntakeDeps) {
    this.#redactor = new Redactor(deps.settings.sources.values());
    this.#refusals = new Refusals(deps, this.#redactor);
    this.#admission = new Admission(deps, this.#refusals);
  }

  async receive(exchange: Exchange): Promise<Answer> {
    // The body is read meanwhile, since it is lost if its sender hangs up first.
    const finding = findTenant(this.deps, exchange);
    const limited = !finding && this.#admission.limitsRate && (await this.#admission.limitRate(exchange));
    if (limited) return limited;
    const body = await this.#admission.read(exchange);
    const answer = async () =>
      (finding && (await this.#admission.awaitTenant(exchange, body, finding))) ??
      this.#judge(exchange, body);
    return withDeadline(timeFor(body), answer().finally(body.release)).catch((error: unknown) => {
      this.#refusals.noteUnrecorded(exchange, 'unavailable', body);
      throw error;
    });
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
    const secrets = await checkSecrets(this.deps, exchange);
    if (secrets === 'changed') return this.#judge(exchange, body);
    return this.#refusals.refuseUnverified(exchange, inspection, body, secrets);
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
    this.#admission.stop();
    this.#refusals.stop();
  }
}
