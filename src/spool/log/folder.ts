import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../plugin/errors.js';
import { HEAD_BYTES, readFrames } from './frames.js';
import {
  KINDS,
  listSegments,
  makeFolder,
  markerOf,
  newKey,
  pathOf,
  unlessGone,
  type Addressee,
  type Kind,
  type ListedSegment,
} from './segments.js';
import { Writer } from './writer.js';

/** Anyone can make a request that looks signed. */
const REFUSALS_SHARE = 0.25;

/** What may wait in memory for a slow disk. */
const MOST_UNWRITTEN_BYTES = 64 * 2 ** 20;

const byKind = <Value>(make: (kind: Kind) => Value) =>
  Object.fromEntries(KINDS.map((kind) => [kind, make(kind)])) as Record<Kind, Value>;

const sumOf = ({ events, refusals }: Record<Kind, number>) => events + refusals;

export const totalBytes = (segments: ListedSegment[]) => segments.reduce((sum, { bytes }) => sum + bytes, 0);

/** One database's files in a folder that other processes, for any database, may share. */
export class Folder {
  /** Why the last write failed, until one succeeds. */
  problem: string | undefined;
  readonly #writers: Record<Kind, Writer>;
  /** All that this process has appended, and what the folder held beyond that when it was last listed. */
  readonly #appended = byKind(() => 0);
  #listed = byKind(() => 0);
  readonly #unwritten = byKind(() => 0);
  #lastRefusedBytes = 1;
  #counted = new Map<string, { bytes: number; records: number }>();

  constructor(
    readonly dir: string,
    readonly addressee: Addressee,
    private readonly maxBytes: number,
    now: () => Date,
  ) {
    this.#writers = byKind(
      (kind) => new Writer(dir, () => ({ ...addressee, key: newKey(now()), kind, state: 'log' })),
    );
  }

  /** Whether the last event that was turned away would fit now. */
  get hasRoom(): boolean {
    return this.#fits('events', this.#lastRefusedBytes);
  }

  /** Resolves once the payload is on disk. */
  async append(kind: Kind, payload: Buffer): Promise<void> {
    const bytes = HEAD_BYTES + payload.length;
    if (!this.#fits(kind, bytes)) {
      if (kind === 'events' && bytes <= this.maxBytes) this.#lastRefusedBytes = bytes;
      throw new Error(`the spool has no room for more ${kind} within spool.maxBytes`);
    }
    if (sumOf(this.#unwritten) > MOST_UNWRITTEN_BYTES) throw new Error("the spool's disk is too far behind");
    this.#unwritten[kind] += bytes;
    try {
      await this.#noting(this.#writers[kind].append(payload));
      this.#appended[kind] += bytes;
      if (kind === 'events') this.#lastRefusedBytes = 1;
    } finally {
      this.#unwritten[kind] -= bytes;
    }
  }

  /** Brings `problem` up to date. */
  async tryWriting(): Promise<void> {
    const path = join(this.dir, `trial-${randomBytes(4).toString('hex')}`);
    const trial = makeFolder(this.dir).then(() =>
      writeFile(path, Buffer.alloc(8192), { mode: 0o600, flush: true }),
    );
    await this.#noting(trial).catch(() => {});
    await rm(path, { force: true }).catch(() => {});
  }

  /** Also takes up what other processes have added and removed. */
  async list(): Promise<{ own: ListedSegment[]; others: ListedSegment[] }> {
    const appended = { ...this.#appended };
    const all = await listSegments(this.dir);
    const own = all.filter(({ database }) => database === this.addressee.database);
    this.#listed = byKind((kind) => {
      const most = totalBytes(own.filter((segment) => segment.kind === kind)) - appended[kind];
      // The files may or may not show what was being written meanwhile, and it must not count twice.
      const least = most - (this.#appended[kind] + this.#unwritten[kind] - appended[kind]);
      return Math.min(Math.max(this.#listed[kind], least), most);
    });
    return { own, others: all.filter(({ database }) => database !== this.addressee.database) };
  }

  /** The records in each, or `undefined` if it cannot be read. It reads only what was added since the last count. */
  async count(segments: ListedSegment[]): Promise<(number | undefined)[]> {
    const counted = new Map<string, { bytes: number; records: number }>();
    for (const segment of segments) {
      let { bytes, records } = this.#counted.get(segment.key) ?? { bytes: 0, records: 0 };
      const added =
        segment.bytes > bytes &&
        (await buffer(createReadStream(pathOf(this.dir, segment), { start: bytes }))
          .catch(unlessGone)
          .catch(() => null));
      if (added === null) continue;
      if (added) {
        const { payloads, tornBytes } = readFrames(added, markerOf(segment));
        bytes += added.length - tornBytes;
        records += payloads.length;
      }
      counted.set(segment.key, { bytes, records });
    }
    this.#counted = counted;
    return segments.map(({ key }) => counted.get(key)?.records);
  }

  async close(): Promise<void> {
    await Promise.all(KINDS.map((kind) => this.#writers[kind].close()));
  }

  #fits(kind: Kind, bytes: number): boolean {
    const used = (of: Kind) => this.#listed[of] + this.#appended[of];
    const more = sumOf(this.#unwritten) + bytes;
    if (kind === 'refusals' && used(kind) + more > this.maxBytes * REFUSALS_SHARE) return false;
    return used('events') + used('refusals') + more <= this.maxBytes;
  }

  async #noting(write: Promise<void>): Promise<void> {
    try {
      await write;
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
      throw error;
    }
  }
}
