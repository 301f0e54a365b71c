import type { CallOptions } from '../../../client';
import type { Address } from '../address/parameters';
import type { Plot } from '../charts/plot';
import type { Comparison } from '../parts/card';
import type { Service } from '../service/service-context';
import { earliestOf, shift, type Span } from '../text/days';
import { counted, formatDay, formatShare } from '../text/format';
import { type Division, periodsIn, startOf } from '../text/periods';

/** A report in brief, as the board shows it. */
export interface Summary {
  /** The one figure that matters most. The report's own view shows it too. */
  value: string;
  /** What that figure counts, and on which days. */
  note: string;
  change?: Comparison;
  /** A sentence in place of the change, or beside it. */
  remark?: string;
  plot?: Plot;
  /** A few names with their figures, for a report that has no chart. */
  rows?: [name: string, figure: string][];
  warnings?: string[];
}

export type Summarize = (address: Address, service: Service, options: CallOptions) => Promise<Summary>;

interface Measure {
  /** Gives nothing where there is nobody to measure. */
  figureOf: (span: Span) => Promise<number | undefined>;
  /** The report's periods, if it widens its range to whole ones. */
  division?: Division;
  /** For how many days after its range the figure can still change. */
  daysAfter?: number;
  /** Without it, the figure is a share. */
  format?: (figure: number) => string;
}

/**
 * Compares a range with one as long before it. Only final figures are compared, so both move back as far as
 * that takes. The comparison then names its own figure, which is not the report's.
 */
export async function changeOver(
  span: Span,
  { today, weekStart, firstKeptDay }: Service,
  { figureOf, division = { period: 'day', weekStart }, daysAfter = 0, format }: Measure,
): Promise<Comparison | undefined> {
  const periods = periodsIn(division, span);
  const ownEnd = startOf(division, span.to, 1);
  const end = earliestOf(ownEnd, startOf(division, shift(today, -daysAfter)));
  const upTo = (next: string): Span => ({ from: startOf(division, next, -periods), to: shift(next, -1) });
  const last = upTo(end);
  const prior = upTo(last.from);
  if (firstKeptDay && prior.from < firstKeptDay) return undefined;

  const [now, before] = await Promise.all([figureOf(last), figureOf(prior)]);
  if (now === undefined || before === undefined) return undefined;
  const own = `Up to ${formatDay(last.to, 'short')}: ${(format ?? formatShare)(now)}`;
  return {
    now,
    before,
    since: `prior ${counted(periods, division.period)}`,
    isShare: format === undefined,
    lead: end === ownEnd ? undefined : own,
  };
}
