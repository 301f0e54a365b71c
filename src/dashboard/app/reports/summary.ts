import type { CallOptions } from '../../../client';
import type { Address } from '../address/parameters';
import type { Plot } from '../charts/plot';
import { LIMITS } from '../controls/objections';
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
 * A range and one as long before it. Only final figures are compared, so both move back as far as that takes.
 * There are none if the range has not begun, or if some of their days are no longer kept.
 */
export function comparableSpans(
  span: Span,
  division: Division,
  { today, firstKeptDay }: Service,
  daysAfter = 0,
): [last: Span, prior: Span] | undefined {
  if (startOf(division, span.from) > today) return undefined;
  const periods = periodsIn(division, span);
  const upTo = (next: string): Span => ({ from: startOf(division, next, -periods), to: shift(next, -1) });
  const last = upTo(earliestOf(startOf(division, span.to, 1), startOf(division, shift(today, -daysAfter))));
  const prior = upTo(last.from);
  return prior.from < (firstKeptDay ?? LIMITS.firstDay) ? undefined : [last, prior];
}

/** Says what was compared. Where `last` had to end before the range does, it also names its own figure. */
export function comparisonWords(
  span: Span,
  last: Span,
  division: Division,
  figure: string,
): Pick<Comparison, 'since' | 'lead'> {
  const periods = periodsIn(division, last);
  return {
    since: periods === 1 ? `the ${division.period} before` : `prior ${counted(periods, division.period)}`,
    lead: last.to < span.to ? `Up to ${formatDay(last.to, 'short')}: ${figure}` : undefined,
  };
}

export async function changeOver(
  span: Span,
  service: Service,
  measure: Measure,
): Promise<Comparison | undefined> {
  const { figureOf, division = { period: 'day', weekStart: service.weekStart }, daysAfter, format } = measure;
  const spans = comparableSpans(span, division, service, daysAfter);
  if (!spans) return undefined;
  const [now, before] = await Promise.all(spans.map(figureOf));
  if (now === undefined || before === undefined) return undefined;
  const words = comparisonWords(span, spans[0], division, (format ?? formatShare)(now));
  return { now, before, isShare: format === undefined, ...words };
}
