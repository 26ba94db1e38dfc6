class DeadlineError extends Error {
  override name = 'DeadlineError';
}

/** Rejects if `work` takes longer than `ms`. The work goes on, so a write that timed out may still land. */
export function withDeadline<Result>(ms: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new DeadlineError(`no answer within ${ms} ms`)), ms);
    work.then(
      (result) => (clearTimeout(timer), resolve(result)),
      (error: unknown) => (clearTimeout(timer), reject(error)),
    );
  });
}
