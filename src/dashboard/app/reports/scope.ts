import type { Segment } from '../../../client';
import type { Address, Where } from '../address/parameters';
import { LIMITS, type RangeRules } from '../controls/objections';
import { type Service, usualEvent } from '../service/service-context';
import { latestOf, readRange, shift, type Span } from '../text/days';
import { daysInPeriods, type Division, type Period, startOf } from '../text/periods';

const DEFAULT_PERIODS: Record<Period, number> = { day: 30, week: 12, month: 12 };

/** The controls that most reports share. The address keeps each while a report that has no use for it is open. */
type Shared = 'event' | 'period' | 'where' | 'unit' | 'by' | 'byProperty';

/** How a report differs from the others. */
interface Needs {
  without?: Shared[];
  /** Its default period. Without one, it has no periods. */
  period?: Period;
  /** How many periods its range has by default, and at most. */
  usualPeriods?: number;
  mostPeriods: number;
  /** How far it reads before its first day: so many days, or whole periods. */
  daysBefore?: number;
  periodsBefore?: number;
}

/** What every report is asked. */
export interface Query extends Span {
  filter?: Segment;
  where?: Where;
  unit?: string;
  by?: string;
  byProperty?: string;
}

/** What an address says to a report, with its defaults filled in and its days resolved. */
export interface Scope {
  query: Query;
  event: string;
  division: Division;
  rules: RangeRules;
  without: Shared[];
  /** The part of the address that the report reads. Its days are as they were given, so they may still move. */
  setup: Address;
  usualPeriods: number;
  /** The first day while the address names none. */
  defaultFrom: string;
  /** Whether that is later than usual, because older days are no longer kept. */
  isDefaultCut: boolean;
}

export function scopeOf(address: Address, service: Service, needs: Needs): Scope {
  const { today, weekStart, firstKeptDay } = service;
  const division = { period: needs.period ? (address.period ?? needs.period) : 'day', weekStart };
  const { without = [], usualPeriods = DEFAULT_PERIODS[division.period] } = needs;

  const earliest = firstKeptDay ? earliestStart(firstKeptDay, division, needs) : undefined;
  const lastDay = latestOf(readRange({ to: address.to }, today).to || today, LIMITS.firstDay);
  const usualFrom = startOf(division, lastDay, 1 - usualPeriods);
  const defaultFrom = latestOf(usualFrom, earliest ?? usualFrom);

  const span = readRange({ from: address.from ?? defaultFrom, to: address.to }, today);
  const firstDay = span.from >= LIMITS.firstDay && span.from <= today ? span.from : today;
  const mostDays = Math.min(LIMITS.rangeDays, daysInPeriods(division, firstDay, needs.mostPeriods));

  const setup: Address = { ...address, event: address.event ?? usualEvent(service) };
  const { event, from, to, filter } = setup;
  for (const name of without) setup[name] = undefined;
  const { where, unit, by, byProperty, period } = setup;
  const narrowing = { filter, where, unit, by, byProperty };
  return {
    query: { ...span, ...narrowing },
    event: event!,
    division,
    rules: { today, earliest, mostDays },
    without,
    setup: { view: setup.view, event: setup.event, from, to, period, ...narrowing },
    usualPeriods,
    defaultFrom,
    isDefaultCut: defaultFrom !== usualFrom,
  };
}

/** The start of the first period for which every day that the report reads is still kept. */
function earliestStart(firstKeptDay: string, division: Division, needs: Needs): string {
  const { daysBefore = 0, periodsBefore = 0 } = needs;
  return startOf(division, shift(firstKeptDay, daysBefore - 1), 1 + periodsBefore);
}
