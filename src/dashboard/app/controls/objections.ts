import { lengthOf, moves, type Range, readRange } from '../text/days';
import { capitalized, formatCount, formatDay } from '../text/format';

/**
 * What is wrong with a field, and what to do. Controls keep whatever is entered. While that has an objection,
 * the field is marked and nothing is asked, so no number is ever shown for some other value.
 */
export interface Objection {
  /** The field's label. */
  field: string;
  text: string;
}

/** The service's limits, as docs/limits.md lists them. */
export const LIMITS = {
  firstDay: '1990-01-01',
  rangeDays: 3660,
  countedDays: 366,
  daysAfter: 366,
  streakRangeDays: 1100,
  points: 1100,
  cohorts: 120,
  steps: 10,
  attemptDays: 25_000,
  onlineMinutes: 30,
};

export interface RangeRules {
  today: string;
  /** The first day that can be asked about, once older ones have been dropped. */
  earliest?: string | null;
  mostDays?: number;
}

export function rangeObjection(range: Range, rules: RangeRules): Objection | undefined {
  const { today, earliest, mostDays = LIMITS.rangeDays } = rules;
  const span = readRange(range, today);
  for (const end of ['to', 'from'] as const) {
    const [day, field, which] = [span[end], capitalized(end), end === 'from' ? 'first' : 'last'];
    if (!day && range[end] && moves(range[end])) {
      return { field, text: 'Enter a whole number of days ago: 0 is today, and 1 is yesterday.' };
    }
    if (day < LIMITS.firstDay) {
      return { field, text: `The ${which} day must be a date that exists, in 1990 or later.` };
    }
    if (earliest && day < earliest) {
      return {
        field,
        text: `Choose ${formatDay(earliest)} or later. This would need days that are no longer kept.`,
      };
    }
  }
  if (span.from > span.to) return { field: 'From', text: 'The first day must not be after the last.' };
  if (lengthOf(span) <= mostDays) return undefined;
  const text = `This range has ${formatCount(lengthOf(span))} days. Shorten it to ${formatCount(mostDays)} or fewer.`;
  return { field: 'From', text };
}

export function countObjection(
  field: string,
  count: number,
  unit: string,
  least: number,
  most: number,
): Objection | undefined {
  if (Number.isInteger(count) && count >= least && count <= most) return;
  return { field, text: `Enter a whole number of ${unit} from ${least} to ${most}.` };
}

export function daysObjection(field: string, days: number | undefined, least = 1): Objection | undefined {
  return days === undefined ? undefined : countObjection(field, days, 'days', least, LIMITS.countedDays);
}

export function minutesObjection(minutes: number): Objection | undefined {
  return countObjection('Minutes', minutes, 'minutes', 1, LIMITS.onlineMinutes);
}

export function stepsObjection(steps: string[]): Objection | undefined {
  if (steps.length >= 2 && steps.length <= LIMITS.steps) return undefined;
  return { field: 'Step 1', text: `A funnel has 2 to ${LIMITS.steps} steps.` };
}
