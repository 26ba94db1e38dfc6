import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const LONGEST_SPELL_MS = 100;
const LONGEST_REST_MS = 100;

/** The user's code that has been called since the event loop last turned. */
let spell: { startedAt: number; rested: Promise<void> } | undefined;

/**
 * Calls the user's code at once or, if earlier calls have kept the thread busy, after a rest. A claim's handlers would
 * otherwise run as one long block, in which no lease is renewed, no outcome recorded and no delivery sent.
 */
export async function afterAnyRest<Result>(code: () => Result | Promise<Result>): Promise<Result> {
  while (spell && performance.now() - spell.startedAt > LONGEST_SPELL_MS) await spell.rested;
  spell ??= { startedAt: performance.now(), rested: restAfterSpell() };
  return code();
}

async function restAfterSpell(): Promise<void> {
  await nextTurn();
  const tookMs = performance.now() - spell!.startedAt;
  // Time for a few round trips to the database.
  if (tookMs > LONGEST_SPELL_MS) await sleep(Math.min(tookMs / 10, LONGEST_REST_MS));
  spell = undefined;
}
