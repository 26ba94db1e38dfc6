import { LRUCache } from 'lru-cache';
import type { Clock } from '../../db/clock.js';
import type { Store } from '../../db/store.js';
import {
  dueEntries,
  NO_TENANT,
  tenantEntries,
  type Candidate,
  type DueEntries,
  type TenantEntries,
} from '../due.js';
import type { QueueEntry } from '../entry.js';
import { RUN_TIME_MARK } from '../lane-names.js';
import type { Queue } from '../queue.js';
import { Round } from './round.js';
import { Scanner, type Found } from './scanner.js';

/** A survey costs an index seek for each tenant with anything pending, so a long one earns a longer rest. */
const SURVEY_EVERY_MS = 250;
const REST_AFTER_SURVEY = 4;

/** Or one stall of the database would keep new tenants waiting. Past this, surveys take up to half of the time. */
const LONGEST_REST_MS = 500;

/** An entry that fell due this long before a survey may not have been stored in time for it. */
const COMMIT_LAG_MS = 2000;

/** Tenants that are scanned at once. With more in the round, one query gives the first entry of each. */
const MOST_SCANNED = 8;

/** What the lane holds. */
export interface Holding {
  keys: ReadonlySet<string>;
  /** How many entries of each tenant, if any. */
  tenants: ReadonlyMap<string, number>;
}

/**
 * Chooses what a lane claims. While the lane keeps up, that is whatever is due. Once it falls behind, its tenants
 * take turns, each with an equal share of the slots. The entries that have no tenant count as one tenant's.
 */
export class Turns {
  readonly #oldestFirst: Scanner;
  readonly #scanners = new LRUCache<string, Scanner>({ maxSize: 256, sizeCalculation: () => 1 });
  readonly #round = new Round();
  /** Since the last search, by tenant. */
  readonly #finished = new Map<string, number>();
  /** Those that may have got more work while the last search ran. */
  readonly #rejoined = new Set<string>();
  #surveyAt: number;
  #surveyedTo = 0;
  #areTaken = false;

  constructor(
    private readonly due: DueEntries,
    private readonly byTenant: TenantEntries,
    private readonly clock: Pick<Clock, 'now'>,
    hasOneTenant = false,
  ) {
    this.#oldestFirst = new Scanner(due, clock);
    this.#surveyAt = hasOneTenant ? Infinity : -Infinity;
  }

  /** A lane that is made at run time belongs to one tenant. */
  static of(store: Store, queue: Queue, lane: string): Turns {
    const [due, byTenant] = [dueEntries(store, queue, lane), tenantEntries(store, queue, lane)];
    return new Turns(due, byTenant, store.clock, lane.startsWith(RUN_TIME_MARK));
  }

  /** If so, any entry that ends can give another its turn. */
  get areTaken(): boolean {
    return this.#areTaken;
  }

  /** Whether freeing the key can let another entry start. */
  mayWaitFor(key: string): boolean {
    return this.#areTaken || this.#oldestFirst.hasWaiting(key);
  }

  /** The lane's first pending entry, whoever's it is. */
  noticed(first: Pick<Candidate, 'dueAt' | 'key'>): void {
    this.#oldestFirst.noticed(first);
  }

  handedBack({ tenant = NO_TENANT, dueAt, key }: QueueEntry): void {
    for (const scanner of [this.#oldestFirst, this.#scanners.peek(tenant)])
      scanner?.noticed({ dueAt: dueAt!, key });
    if (this.#areTaken) this.#rejoin(tenant);
  }

  finished({ tenant = NO_TENANT, key }: QueueEntry): void {
    if (!this.#areTaken) return;
    this.#finished.set(tenant, (this.#finished.get(tenant) ?? 0) + 1);
    if (key) this.#rejoin(tenant);
  }

  #rejoin(tenant: string): void {
    this.#round.join(tenant);
    this.#rejoined.add(tenant);
  }

  /** Up to `count` entries that can start, for a lane that runs `slots` at once. */
  async next(count: number, holding: Holding, slots: number): Promise<Found> {
    if (this.#round.size > 0) await this.#survey(holding);
    if (this.#round.size === 0) {
      const oldest = await this.#oldestFirst.next(count, holding.keys);
      if (oldest.more) await this.#survey(holding);
      else this.#areTaken = false;
      if (this.#round.size === 0) return oldest;
    }
    // Only as far as its own work is fast may a tenant claim ahead, or a slow one would come to fill every slot.
    const share = Math.ceil(slots / this.#round.size);
    const mayHold = (tenant: string) => share + 2 * (this.#finished.get(tenant) ?? 0);
    return this.#take(count, holding, (tenant) => mayHold(tenant) - (holding.tenants.get(tenant) ?? 0));
  }

  /** For a lane whose slots are stuck: one entry each of up to `count` tenants that hold nothing. */
  async nextOfShutOut(count: number, holding: Holding): Promise<Found> {
    await this.#survey(holding);
    return this.#take(count, holding, (tenant) => (holding.tenants.has(tenant) ? 0 : 1));
  }

  /** Brings into the round the tenants that have entries due. */
  async #survey({ tenants: holders }: Holding): Promise<void> {
    const startedAt = performance.now();
    if (startedAt < this.#surveyAt) return;
    const dueBy = this.clock.now();
    const firsts = await this.byTenant.firstDue(dueBy);
    const newSince = this.#surveyedTo - COMMIT_LAG_MS;
    this.#surveyedTo = dueBy.getTime();
    const now = performance.now();
    const tookMs = now - startedAt;
    this.#surveyAt =
      now + Math.max(SURVEY_EVERY_MS, Math.min(REST_AFTER_SURVEY * tookMs, LONGEST_REST_MS), tookMs);

    this.#areTaken = firsts.length > 0 || [...holders.keys()].some((tenant) => tenant !== NO_TENANT);
    if (!this.#areTaken) return this.#round.clear();
    for (const first of firsts) {
      this.#round.arrive(first.tenant, first.dueAt.getTime() > newSince);
      this.#scanners.peek(first.tenant)?.noticed(first);
    }
    // No index tells whether there are any.
    this.#round.arrive(NO_TENANT, true);
  }

  async #take(count: number, { keys }: Holding, roomOf: (tenant: string) => number): Promise<Found> {
    const areMany = this.#round.size > MOST_SCANNED;
    const turns = this.#round.deal(count, areMany ? (tenant) => Math.min(1, roomOf(tenant)) : roomOf);
    this.#finished.clear();
    this.#rejoined.clear();
    const more = turns.size > 0;

    const firsts = areMany ? await this.#takeFirsts(turns, keys) : [];
    const scans = [...turns].slice(0, MOST_SCANNED).map(([tenant, most]) => this.#scan(tenant, most, keys));
    // A key can have an earlier entry from before its account had this tenant, which the claim then takes instead.
    return { found: [...firsts, ...(await Promise.all(scans)).flat()], more };
  }

  /** Leaves in `turns` those that need a scan, as their first entry waits for its key. */
  async #takeFirsts(turns: Map<string, number>, heldKeys: ReadonlySet<string>): Promise<Candidate[]> {
    const tenants = [...turns.keys()].filter((tenant) => tenant !== NO_TENANT);
    const firsts = await this.byTenant.firstDue(this.clock.now(), tenants);
    const running = new Set(await this.due.runningKeys(firsts.flatMap(({ key }) => key ?? [])));
    const firstOf = new Map(firsts.map((first) => [first.tenant, first]));
    return tenants.flatMap((tenant) => {
      const first = firstOf.get(tenant);
      if (first?.key && (running.has(first.key) || heldKeys.has(first.key))) return [];
      turns.delete(tenant);
      this.#round.endTurn(tenant, first !== undefined || this.#rejoined.has(tenant));
      return first ?? [];
    });
  }

  async #scan(tenant: string, count: number, heldKeys: ReadonlySet<string>): Promise<Candidate[]> {
    const scanner = this.#scanners.get(tenant) ?? new Scanner(this.byTenant.of(tenant), this.clock);
    this.#scanners.set(tenant, scanner);
    const { found, more } = await scanner.next(count, heldKeys);
    this.#round.endTurn(tenant, more || this.#rejoined.has(tenant));
    return found;
  }
}
