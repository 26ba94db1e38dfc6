import { messageOf } from '../plugin/errors.js';

const DEEPEST_CAUSE = 5;

/** The names of the driver's errors for a database that does not answer. An application can have its own copy of it. */
export const OUT_OF_REACH =
  /^Mongo(Network|ServerSelection|PoolCleared|WaitQueueTimeout|TopologyClosed)|^PoolCleared/;

/** In an outage every duty fails at once, and these errors' frames would bury what the lines say. */
const isNoAnswer = (name: string) => OUT_OF_REACH.test(name) || name === 'DeadlineError';

/** What the log has of an error. Clients hang whole requests on theirs, credentials included, so the rest is left out. */
export function describeError(error: unknown, depth = 0): unknown {
  if (typeof error !== 'object' || error === null) return error;
  const plain = (field: string) => {
    const value = read(error, field);
    return typeof value === 'string' || typeof value === 'number' ? value : undefined;
  };
  // Where a name has several addresses, Node's error has no message of its own.
  const cause = read(error, 'cause') ?? (error instanceof AggregateError ? error.errors[0] : undefined);
  return {
    name: plain('name'),
    message:
      plain('message') ?? (error instanceof Error && read(error, 'message') ? messageOf(error) : undefined),
    code: plain('code'),
    stack: isNoAnswer(String(plain('name'))) ? undefined : plain('stack'),
    cause: depth < DEEPEST_CAUSE ? describeError(cause, depth + 1) : undefined,
  };
}

/** The fields of a log line, with each error described, whatever its key. */
export function describeErrors(fields: Record<string, unknown>): Record<string, unknown> {
  if (!Object.values(fields).some((value) => value instanceof Error)) return fields;
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [
      key,
      value instanceof Error ? describeError(value) : value,
    ]),
  );
}

/** A getter can throw, and logging must not fail its caller. */
function read(error: object, field: string): unknown {
  try {
    return Reflect.get(error, field);
  } catch {
    return undefined;
  }
}
