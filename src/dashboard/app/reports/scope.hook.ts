import type { Segment } from '../../../client';
import { useAddress } from '../address/address';
import { LIMITS, type RangeRules } from '../controls/objections';
import { usualEvent, useService } from '../service/service-context';
import { latestOf, readRange, shift, type Span } from '../text/days';
import { daysInPeriods, type Division, type Period, startOf } from '../text/periods';

export const DEFAULT_PERIODS: Record<Period, number> = { day: 30, week: 12, month: 12 };

/** What a report asks of its range. */
interface Needs {
  /** Its default period. Without one, it has no periods. */
  period?: Period;
  mostPeriods: number;
  /** How far it reads before its first day: so many days, or whole periods. */
  daysBefore?: number;
  periodsBefore?: number;
}

/** What every report is asked. */
export interface Query extends Span {
  filter?: Segment;
  by?: string;
}

/** What the address says to a report, with its defaults filled in and its days resolved. */
export interface Scope {
  query: Query;
  event: string;
  division: Division;
  rules: RangeRules;
  /** The first day while the address names none. */
  defaultFrom: string;
  /** Whether that is later than usual, because older days are no longer kept. */
  isDefaultCut: boolean;
}

export function useScope(needs: Needs): Scope {
  const [address, service] = [useAddress(), useService()];
  const { today, weekStart, firstKeptDay } = service;
  const division = { period: needs.period ? (address.period ?? needs.period) : 'day', weekStart };

  const earliest = firstKeptDay ? earliestStart(firstKeptDay, division, needs) : undefined;
  const lastDay = latestOf(readRange({ to: address.to }, today).to || today, LIMITS.firstDay);
  const usualFrom = startOf(division, lastDay, 1 - DEFAULT_PERIODS[division.period]);
  const defaultFrom = latestOf(usualFrom, earliest ?? usualFrom);

  const span = readRange({ from: address.from ?? defaultFrom, to: address.to }, today);
  const firstDay = span.from >= LIMITS.firstDay && span.from <= today ? span.from : today;
  const mostDays = Math.min(LIMITS.rangeDays, daysInPeriods(division, firstDay, needs.mostPeriods));
  return {
    query: { ...span, filter: address.filter, by: address.by },
    event: address.event ?? usualEvent(service),
    division,
    rules: { today, earliest, mostDays },
    defaultFrom,
    isDefaultCut: defaultFrom !== usualFrom,
  };
}

/** The start of the first period for which every day that the report reads is still kept. */
function earliestStart(firstKeptDay: string, division: Division, needs: Needs): string {
  const { daysBefore = 0, periodsBefore = 0 } = needs;
  return startOf(division, shift(firstKeptDay, daysBefore - 1), 1 + periodsBefore);
}
