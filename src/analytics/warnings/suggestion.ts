import { closest, distance } from 'fastest-levenshtein';
import { quoted } from '../../errors';

/** Ends a message with the known name that a mistyped one probably means, if any is close. */
export function suggestionFor(name: string, known: Iterable<string>): string {
  const spellings = new Map([...known].map((candidate) => [candidate.toLowerCase(), candidate]));
  if (spellings.size === 0) return '';
  const typed = name.toLowerCase();
  const nearest = closest(typed, [...spellings.keys()]);
  const isClose = distance(typed, nearest) <= Math.ceil(typed.length / 3);
  return isClose ? `; did you mean ${quoted(spellings.get(nearest))}?` : '';
}
