import { UnavailableError } from './errors';

/** What an attempt returns in place of a result, if something that it read has changed meanwhile. */
export const AGAIN = Symbol('again');

type Attempt<Result> = () => Promise<Result | typeof AGAIN>;

export interface RetryLimit {
  attempts: number;
  /** Why the work is refused after the last attempt. */
  cause: string;
}

/** Repeats an attempt until it gives a result. Returns `AGAIN` if none of them did. */
export async function tryUpTo<Result>(
  attempts: number,
  attempt: Attempt<Result>,
): Promise<Result | typeof AGAIN> {
  for (let left = attempts; left > 0; left--) {
    const result = await attempt();
    if (result !== AGAIN) return result;
  }
  return AGAIN;
}

/** As `tryUpTo`, but it refuses the work if no attempt gave a result. */
export async function retry<Result>(
  { attempts, cause }: RetryLimit,
  attempt: Attempt<Result>,
): Promise<Result> {
  const result = await tryUpTo(attempts, attempt);
  if (result === AGAIN) throw new UnavailableError(`${cause}; try again shortly`);
  return result;
}

/** For a write that is made only if nothing has changed since its read. Each failure means that another has succeeded. */
export const WHILE_OTHERS_WRITE: RetryLimit = {
  attempts: 1_000,
  cause: 'Too many others are changing the same data',
};
