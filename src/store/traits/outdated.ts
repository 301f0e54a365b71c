import type { Patience } from '../../retry';

/**
 * A question learns the numbers of a trait's values before it reads the digits. It starts again if a user may
 * meanwhile have got a value whose number it did not know.
 */
export const WHILE_TRAITS_GROW: Patience = {
  attempts: 5,
  cause: 'A trait gained values each time the question was answered',
};
