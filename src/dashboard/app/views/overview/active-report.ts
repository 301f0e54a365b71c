import type { CallOptions, Schemas } from '../../../../client';
import type { Address } from '../../address/parameters';
import type { Plot, Series } from '../../charts/plot';
import { LIMITS } from '../../controls/objections';
import { type Audience, audiencesOf, seriesOf } from '../../reports/audiences';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import type { Summarize } from '../../reports/summary';
import { allOf } from '../../segments/segment-tree';
import { api } from '../../service/api';
import type { Service } from '../../service/service-context';
import { earliestOf, shift, type Span, spanOf } from '../../text/days';
import { capitalized, counted, formatCount, formatPeriod, formatSpan, formatTick } from '../../text/format';
import { type Division, periodBefore, periodsIn, startOf } from '../../text/periods';
import { named, nounOf } from '../../text/wording';

export type ActiveQuery = Query & Division & { event: string; window?: number };
type Report = Schemas['ActiveReport'];

export function readActive(address: Address, service: Service): { scope: Scope; query: ActiveQuery } {
  const window = (address.period ?? 'day') === 'day' ? Number(address.window ?? 1) : undefined;
  const needs = { period: 'day', mostPeriods: LIMITS.points, daysBefore: (window ?? 1) - 1 } as const;
  const scope = scopeOf(address, service, needs);
  return { scope, query: { ...scope.query, ...scope.division, event: scope.event, window } };
}

/** As many periods as the report has, just before it. Beside a breakdown's lines, one more would only confuse. */
export function previousOf(query: ActiveQuery, { today, earliest }: Scope['rules']): Span | undefined {
  const periods = periodsIn(query, { from: query.from, to: earliestOf(query.to, today) });
  const from = startOf(query, query.from, -periods);
  if ((query.by ?? query.byProperty) || periods === 0 || from < (earliest ?? LIMITS.firstDay))
    return undefined;
  return { from, to: shift(startOf(query, query.from), -1) };
}

/** How many were active on some days, narrowed as the report is. */
export async function countActive(query: ActiveQuery, span: Span, options: CallOptions): Promise<number> {
  const { event, where, filter, unit } = query;
  return (await api.countSegment({ segment: allOf({ event, where, ...span }, filter), unit }, options)).count;
}

export function plotOf(report: Report, query: ActiveQuery, service: Service, previous?: Report): Plot {
  const { event, period, unit } = query;
  const audiences = audiencesOf<Pick<Report, 'points'>>(report, query, service);
  const pointsOf = ({ lists, listOf, where }: Audience<Pick<Report, 'points'>>): Series['points'] =>
    lists.points.map((point) => ({
      value: point.count,
      list: listOf(`Did ${named(event)}, ${formatSpan(spanOf(point))}`, { event, where, ...spanOf(point) }),
    }));

  const title = `Active ${nounOf(unit)}s`;
  const { series, total } = seriesOf(audiences, title, pointsOf);
  if (previous?.points.some(({ count }) => count > 0)) {
    const points = pointsOf({ ...audiences.whole, lists: previous }).map((point, index) => ({
      ...point,
      title: formatPeriod(spanOf(previous.points[index]!), period),
    }));
    series.push({
      name: `Previous ${counted(points.length, period)}`,
      color: 'faint',
      isBackdrop: true,
      points,
    });
  }
  return {
    kind: 'line',
    title,
    axis: 'Period',
    columns: report.points.map((point) => ({
      // A rolling window belongs to the day on which it ends.
      tick: formatTick(period === 'day' ? point.end : point.start, period),
      title: formatPeriod(spanOf(point), period),
      isPartial: point.partial,
    })),
    series,
    total,
  };
}

/** What a finished point is compared with, as on the overview's cards. */
function counterpartOf(span: Span, query: ActiveQuery): Span & { since: string } {
  const { period, window = 1 } = query;
  if (period !== 'day') return { ...periodBefore(query, span.from), since: `the ${period} before` };
  const [days, since] = window === 1 ? [7, 'a week before'] : [window, `prior ${window} days`];
  return { from: shift(span.from, -days), to: shift(span.to, -days), since };
}

export const summarizeActive: Summarize = async (address, service, options) => {
  const { query } = readActive(address, service);
  const report = await api.reportActive(query, options);
  const common = { plot: plotOf(report, query, service), warnings: report.warnings };
  const last = report.points.findLast(({ partial }) => !partial) ?? report.points.at(-1);
  if (!last) return { ...common, value: '–', note: 'This range has not begun yet.' };

  const { since, ...before } = counterpartOf(spanOf(last), query);
  const isComparable = !last.partial && before.from >= (service.firstKeptDay ?? LIMITS.firstDay);
  const who = `${capitalized(nounOf(query.unit))}s who did ${named(query.event)}`;
  return {
    ...common,
    value: formatCount(last.count),
    note: `${who}, ${formatSpan(spanOf(last))}${last.partial ? ', so far' : ''}`,
    change: isComparable
      ? { now: last.count, before: await countActive(query, before, options), since }
      : undefined,
  };
};
