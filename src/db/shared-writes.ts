import type { Collection, Document, MongoBulkWriteError, OptionalUnlessRequiredId } from 'mongodb';
import { withDeadline } from './deadline.js';

const MAX_BATCH_ITEMS = 1000;
const MAX_BATCH_BYTES = 8 * 2 ** 20;

/** This many repay a write of their own, so they need not wait for the one in flight. */
const WORTH_A_WRITE = 32;

/** Longer than this, and whoever waited for the write has given up. */
const PATIENCE_MS = 4000;

/**
 * For workers' writes of a statement each, which a slow database can take long over. No sender waits for them, and
 * if they gave up sooner than the driver they would come again as a batch just as large, without end.
 */
export const WORKERS_PATIENCE_MS = 30_000;

interface Waiting<Item, Result> {
  item: Item;
  bytes: number;
  since: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Lets callers that arrive while a write is in flight share the next one, and so one journal flush. */
export class SharedWrites<Item, Result> {
  readonly #waiting: Waiting<Item, Result>[] = [];
  #writers = 0;

  /** `write` gives one result for each item, in order. */
  constructor(
    private readonly write: (items: Item[]) => Promise<Result[]>,
    private readonly writesAtOnce = 1,
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  add(item: Item, bytes: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, bytes, since: performance.now(), resolve, reject });
      if (this.#writers >= this.writesAtOnce || !this.#isDue(this.#writers)) return;
      // A full batch leaves at once, so that the database works on it while this thread reads the next.
      if (this.#writers++ > 0) queueMicrotask(() => void this.#drain());
      else setImmediate(() => void this.#drain());
    });
  }

  #isDue(otherWriters: number): boolean {
    return this.#waiting.length >= (otherWriters === 0 ? 1 : WORTH_A_WRITE);
  }

  async #drain(): Promise<void> {
    while (this.#isDue(this.#writers - 1)) {
      const batch = this.#take();
      if (batch.length === 0) break;
      try {
        const results = await withDeadline(this.patienceMs, this.write(batch.map(({ item }) => item)));
        for (const [index, waiting] of batch.entries()) waiting.resolve(results[index] as Result);
      } catch (error) {
        for (const waiting of batch) waiting.reject(error);
      }
    }
    this.#writers--;
  }

  #take(): Waiting<Item, Result>[] {
    const stale = performance.now() - this.patienceMs;
    while (this.#waiting[0] && this.#waiting[0].since < stale) {
      this.#waiting.shift()!.reject(new Error('the database is too far behind'));
    }
    let count = 0;
    for (let bytes = 0; count < Math.min(this.#waiting.length, MAX_BATCH_ITEMS) && bytes < MAX_BATCH_BYTES;) {
      bytes += this.#waiting[count++]!.bytes;
    }
    return this.#waiting.splice(0, count);
  }
}

const DUPLICATE_KEY = 11_000;

export function isDuplicateKey(error: unknown): boolean {
  return (error as { code?: unknown }).code === DUPLICATE_KEY;
}

/** For each document: true if it is new, false if a unique index already had it. Throws unless all are durable. */
export async function insertUnlessKnown<Doc extends Document>(
  collection: Collection<Doc>,
  docs: OptionalUnlessRequiredId<Doc>[],
): Promise<boolean[]> {
  const inserted = docs.map(() => true);
  try {
    await collection.insertMany(docs, { ordered: false });
  } catch (error) {
    // Network and write-concern failures come as bulk errors too, with no write errors in them.
    const { result, writeErrors = [] } = error as Partial<MongoBulkWriteError>;
    const duplicates = [writeErrors].flat().filter(isDuplicateKey);
    if (
      !result ||
      result.getWriteConcernError() ||
      result.insertedCount + duplicates.length !== docs.length
    ) {
      throw error;
    }
    if (duplicates.length === 0) throw error;
    for (const { index } of duplicates) inserted[index] = false;
  }
  return inserted;
}
