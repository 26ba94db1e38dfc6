import { setTimeout as sleep } from 'node:timers/promises';
import { OUT_OF_REACH } from '../telemetry/describe-error.js';
import type { Logger } from '../telemetry/logger.js';

const RETRY_AFTER_MS = 250;

/** The server is stopping, is not the primary, or has no majority to confirm a write. */
const PASSING_CODES = new Set([6, 7, 64, 89, 91, 189, 262, 9001, 10_107, 11_600, 11_602, 13_435, 13_436]);

/** A shard has no primary or does not answer, or a chunk is moving. */
const PASSING_ON_SHARDS = new Set([82, 133, 202, 13_388]);

export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { name, code, errorResponse } = error as Error & { code?: number; errorResponse?: unknown };
  // A bulk write wraps what stopped it.
  return (
    OUT_OF_REACH.test(name) ||
    PASSING_CODES.has(code!) ||
    PASSING_ON_SHARDS.has(code!) ||
    isOutage(error.cause ?? errorResponse)
  );
}

/** Runs `step` until no outage stops it, or `giveUp` is aborted. The step must be safe to repeat. */
export async function despiteOutages<Result>(
  step: () => Promise<Result>,
  log: Logger,
  giveUp?: AbortSignal,
): Promise<Result> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!isOutage(error) || giveUp?.aborted) throw error;
      log.warn({ cause: (error as Error).message }, 'waiting for the database');
      await sleep(RETRY_AFTER_MS);
      if (giveUp?.aborted) throw error;
    }
  }
}
