import type { Span } from './days';
import { formatDay, formatSpan } from './format';
import type { Period } from './periods';

export const ANY_EVENT = '*';

/** An event, as it stands in a sentence. */
export const named = (event: string): string => (event === ANY_EVENT ? 'any event' : `“${event}”`);

/** What a report counts: users or, with a `unit`, accounts. */
export const nounOf = (unit?: string): string => (unit === undefined ? 'user' : 'account');

/** Why a count of days up to `to` is not final, if it is not. */
export function unfinishedNote(to: string, today: string): string | undefined {
  if (to < today) return undefined;
  if (to > today) return `Not final: this includes days still to come, up to ${formatDay(to)}.`;
  return `Not final: this includes today, ${formatDay(today)}, which is still under way.`;
}

/** The days that a report covers. It says so when they are more than were asked for. */
export function coveredNote(covered: Span, asked: Span & { period: Period }): string {
  const isWidened = covered.from < asked.from || covered.to > asked.to;
  return isWidened ? `Widened to whole ${asked.period}s: ${formatSpan(covered)}.` : `${formatSpan(covered)}.`;
}
