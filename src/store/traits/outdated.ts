import { UnavailableError } from '../../errors';

const MAX_ATTEMPTS = 5;

/**
 * A question learns the numbers of a trait's values before it reads the digits. It says this in place
 * of an answer if a user may meanwhile have got a value whose number it did not know.
 */
export const OUTDATED = Symbol('outdated');

export async function againIfOutdated<Answer>(ask: () => Promise<Answer | typeof OUTDATED>): Promise<Answer> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const answer = await ask();
    if (answer !== OUTDATED) return answer;
  }
  throw new UnavailableError('A trait gained values each time the question was answered; try again shortly');
}
