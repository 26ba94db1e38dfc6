import type { ObjectId } from 'mongodb';

/** The latest attempts that an entry keeps. */
export const ATTEMPTS_KEPT = 50;

export interface Attempt {
  /** From 1. An attempt that was not spent shares its number with the next. */
  number: number;
  startedAt: Date;
  durationMs?: number;
  /** `lost`: the process died or froze. `interrupted`: it was stopped, or lost its lease. Neither spends an attempt. */
  outcome: 'succeeded' | 'error' | 'timeout' | 'retry_later' | 'interrupted' | 'lost';
  error?: string | undefined;
  replay?: boolean | undefined;
  /** The entry's `replays` at the time. */
  replayNumber?: number | undefined;
}

export const IGNORED_BECAUSE = ['unwanted', 'filtered', 'dismissed', 'erased'] as const;
export type IgnoredBecause = (typeof IGNORED_BECAUSE)[number];

/** The fields by which a document is its own queue entry. */
export interface QueueEntry {
  _id: ObjectId;
  state: string;
  /** Whose it is. A lane's tenants take turns. */
  tenant?: string | undefined;
  /** With an event's source, what decides its shard. A delivery has its event's. */
  idOwner?: string | undefined;
  /** Entries with one key run one at a time. */
  key?: string | undefined;
  /** Stands for `key` in the database, while the entry is running in a streak whose last entry holds the key. */
  streakKey?: string;
  /** It holds a streak's key, and must not be deleted: the others would run beside later entries. */
  endsStreak?: true;
  /** The bytes that a worker holds while it has the entry. */
  size: number;
  dueAt?: Date | undefined;
  lease?: ObjectId;
  /** By the database's clock. */
  claimedAt?: Date;
  leaseMs?: number;
  /** Set while a consumer outside holds it, under a lease that is not renewed. */
  leaseEndsAt?: Date;
  /** The id of the session in which the work has opened a transaction. */
  session?: string;
  /** Attempts spent. */
  failures?: number;
  /** The time that it was asked to wait so far, with no attempt spent. */
  postponedMs?: number;
  /** An operator asked for the coming attempts. */
  replay?: boolean;
  /** How often it was replayed. */
  replays?: number;
  /** The last plan that replayed it, and so must not again. */
  replayPlan?: string;
  /** Until its first attempt: the replay with a rate that queued it, and when that meant it to run. */
  pace?: { id: ObjectId; at: Date };
  /** How often its process died or froze. */
  lostLeases?: number;
  /** Set while no other handler runs in the process, so that a crash is this entry's doing. */
  runningAlone?: boolean;
  lostAlone?: number;
  ignoredBecause?: IgnoredBecause;
  attempts?: Attempt[];
  finishedAt?: Date | undefined;
}
