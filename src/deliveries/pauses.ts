import { present } from '../db/indexes.js';
import type { Store } from '../db/store.js';
import { RELEASE, type Outcome } from '../queue/outcome.js';
import type { Sources } from '../sources/index.js';
import { holdIfDeleted } from '../sources/tenants/hold.js';
import { deliveries, type DeliveryDoc } from './deliveries.js';

const SET_ASIDE_MS = 86_400_000;
const BATCH_SIZE = 1000;

const IS_SET_ASIDE = { dueBeforePause: present };
const TO_ITS_OLD_PLACE = [
  { $set: { dueAt: { $cond: ['$dueAt', { $min: ['$dueAt', '$dueBeforePause'] }, '$dueAt'] } } },
  { $unset: 'dueBeforePause' },
];

export interface PausesDeps {
  store: Store;
  sources: Pick<Sources, 'isPaused' | 'allPaused' | 'tenants'>;
}

/**
 * Holds the deliveries of paused sources. A destination's lane is shared with other sources and cannot stop for one,
 * so each is set aside as it falls due, and gets its place back when the source is resumed.
 */
export class Pauses {
  /** The sources that may have deliveries set aside. */
  readonly #holding = new Set<string>();
  readonly #restoring = new Map<string, Promise<void>>();

  constructor(
    private readonly deps: PausesDeps,
    private readonly onRestored: () => void,
  ) {}

  /** What becomes of a delivery that must not be sent now. `undefined` if it may be. */
  async holdBack(doc: DeliveryDoc): Promise<Outcome<DeliveryDoc> | undefined> {
    const { source, key, dueAt, dueBeforePause } = doc;
    const held = await holdIfDeleted(this.deps.sources.tenants, doc);
    if (held) return held;
    if (this.deps.sources.isPaused(source)) {
      this.#holding.add(source);
      return { kind: 'snooze', forMs: SET_ASIDE_MS, fields: { dueBeforePause: dueBeforePause ?? dueAt } };
    }
    if (!key || !this.#holding.has(source)) return undefined;
    // Or it would overtake those of its resource that are still set aside.
    await this.#restore(source);
    return RELEASE;
  }

  /** Call it often: the resumption may be another process's doing, or from before this one started. */
  async restoreResumed(): Promise<void> {
    const { store, sources } = this.deps;
    const paused = sources.allPaused();
    for (const source of paused) this.#holding.add(source);
    const resumed = await deliveries(store).findOne(
      { source: { $nin: paused }, ...IS_SET_ASIDE },
      { projection: { source: 1 }, hint: 'set_aside' },
    );
    if (resumed) await this.#restore(resumed.source);
  }

  #restore(source: string): Promise<void> {
    this.#holding.add(source);
    const restoring =
      this.#restoring.get(source) ?? this.#restoreAll(source).finally(() => this.#restoring.delete(source));
    this.#restoring.set(source, restoring);
    return restoring;
  }

  async #restoreAll(source: string): Promise<void> {
    const collection = deliveries(this.deps.store);
    const options = { projection: { _id: 1 }, limit: BATCH_SIZE, batchSize: BATCH_SIZE, hint: 'set_aside' };
    while (!this.deps.sources.isPaused(source)) {
      const docs = await collection.find({ source, ...IS_SET_ASIDE }, options).toArray();
      if (docs.length === 0) {
        this.#holding.delete(source);
        return this.onRestored();
      }
      const batch = { _id: { $in: docs.map(({ _id }) => _id) }, ...IS_SET_ASIDE };
      await collection.updateMany(batch, TO_ITS_OLD_PLACE, { hint: '_id_' });
    }
  }
}
