import type { Schemas } from '../../../../client';
import type { Address } from '../../address/parameters';
import type { Plot } from '../../charts/plot';
import { LIMITS } from '../../controls/objections';
import { LAST_DAYS } from '../../controls/range-picker';
import { audiencesOf, seriesOf } from '../../reports/audiences';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import { changeOver, type Summarize } from '../../reports/summary';
import { api } from '../../service/api';
import type { Service } from '../../service/service-context';
import { readRange, shift, type Span, startOfLast } from '../../text/days';
import { capitalized, counted, formatCount, formatDay, formatSpan } from '../../text/format';
import { nounOf } from '../../text/wording';

export type Report = Schemas['HourlyReport'];

/** One of the report's points, as the service's clocks show it. */
export type Hour = Report['points'][number] & { day: string; ofDay: number; time: string; title: string };

const USUAL_DAYS = 7;

/** How many days, today included, have an hour that may still be kept. */
const keptDays = ({ recentHours }: Service): number => Math.ceil((recentHours ?? 0) / 24) + 1;

/** Hours are kept for a time of their own, whatever `KEEP_DAYS` says. */
const keepingHours = (service: Service): Service => ({
  ...service,
  firstKeptDay: shift(service.today, 1 - keptDays(service)),
});

export const NO_HOUR = 'No hour of these days is known';

export const keptNote = ({ recentHours }: Service): string =>
  `The last ${counted(recentHours!, 'hour')} are kept.`;

export function scopeOfHours(address: Address, service: Service): Scope {
  const [kept, days] = [keepingHours(service), keptDays(service)];
  // Another report's "Last 30 days" becomes all that is kept, and the control shows that.
  const isPreset = LAST_DAYS.some(({ from, to }) => from === address.from && to === address.to);
  const isTooLong = isPreset && readRange(address, service.today).from < kept.firstKeptDay!;
  return scopeOf({ ...address, from: isTooLong ? startOfLast(days) : address.from }, kept, {
    without: ['event', 'period', 'where', 'byProperty'],
    usualPeriods: Math.min(USUAL_DAYS, days),
    mostPeriods: LIMITS.rangeDays,
  });
}

type Clock = (instant: number) => Partial<Record<Intl.DateTimeFormatPartTypes, string>>;

function clockOf(timeZone: string): Clock {
  const format = new Intl.DateTimeFormat('en', {
    timeZone,
    ...{ year: 'numeric', month: '2-digit', day: '2-digit' },
    ...{ hour: 'numeric', minute: '2-digit', timeZoneName: 'shortOffset' },
  });
  return (instant) =>
    Object.fromEntries(format.formatToParts(instant).map(({ type, value }) => [type, value]));
}

const dayOf = ({ year, month, day }: ReturnType<Clock>): string => [year, month, day].join('-');

/** An hour that the clocks repeat is told from its twin by its offset. */
export function hoursOf({ points }: Report, { timeZone }: Service): Hour[] {
  const clock = clockOf(timeZone);
  const readings = points.map(({ start }) => clock(Date.parse(start)));
  return points.map((point, index) => {
    const reading = readings[index]!;
    const { hour, minute, dayPeriod, timeZoneName } = reading;
    const time = `${hour!}${minute === '00' ? '' : `:${minute!}`} ${dayPeriod!}`;
    const isRepeated = [readings[index - 1], readings[index + 1]].some((other) => other?.hour === hour);
    return {
      ...point,
      day: dayOf(reading),
      ofDay: (Number(hour) % 12) + (dayPeriod === 'PM' ? 12 : 0),
      time,
      title: `${formatDay(dayOf(reading), 'weekday')}, ${time}${isRepeated ? ` (${timeZoneName!})` : ''}`,
    };
  });
}

/** Of several that are equally busy, the latest. */
export function busiestOf(hours: Hour[]): Hour | undefined {
  const most = Math.max(1, ...hours.map(({ count }) => count));
  return hours.findLast(({ count }) => count === most);
}

export const averageOf = (hours: Hour[]): number =>
  hours.reduce((sum, { count }) => sum + count, 0) / hours.length;

/** Rounding never turns somebody into nobody. */
export const formatAverage = (average: number): string =>
  average > 0 && average < 0.1 ? '<0.1' : formatCount(Number(average.toFixed(1)));

export const listTitleOf = ({ title }: Hour): string => `Seen in the hour from ${title}`;

export function plotOf(report: Report, hours: Hour[], query: Query, service: Service): Plot {
  const audiences = audiencesOf<Pick<Report, 'points'>>(report, query, service);
  return {
    kind: audiences.groups.length > 0 ? 'line' : 'bar',
    title: 'Hours',
    axis: 'Hour',
    columns: hours.map(({ day, time, title, partial }) => ({
      tick: query.from === query.to ? time : `${formatDay(day, 'short')}, ${time}`,
      title,
      isPartial: partial,
    })),
    ...seriesOf(audiences, `${capitalized(nounOf(query.unit))}s`, ({ lists, listOf }) =>
      lists.points.map(({ start, count }, index) => ({
        value: count,
        list: listOf(listTitleOf(hours[index]!), { hour: start }),
      })),
    ),
  };
}

/** The count of the busiest hour, if every hour of the range is known. */
function peakOf({ points }: Report, { from }: Span, { timeZone }: Service): number | undefined {
  if (points.length === 0 || points.some(({ partial }) => partial)) return undefined;
  const beginsWithRange = dayOf(clockOf(timeZone)(Date.parse(points[0]!.start) - 1)) < from;
  return beginsWithRange ? Math.max(...points.map(({ count }) => count)) : undefined;
}

export const summarizeHours: Summarize = async (address, service, options) => {
  if (service.recentHours === null) {
    return { value: '–', note: 'The times of visits are not noted', remark: 'Set RECENT_HOURS to see them' };
  }
  const { query } = scopeOfHours(address, service);
  const [report, change] = await Promise.all([
    api.reportHourly(query, options),
    changeOver(query, keepingHours(service), {
      format: formatCount,
      figureOf: async (span) =>
        peakOf(await api.reportHourly({ ...query, ...span, by: undefined }, options), span, service),
    }),
  ]);
  const hours = hoursOf(report, service);
  if (hours.length === 0) return { value: '–', note: NO_HOUR, remark: keptNote(service) };
  const [busiest, known] = [busiestOf(hours), { from: hours[0]!.day, to: hours.at(-1)!.day }];
  return {
    value: formatCount(busiest?.count ?? 0),
    note: `${capitalized(nounOf(query.unit))}s in the busiest hour of ${formatSpan(known)}`,
    change,
    remark: busiest && `${busiest.title}${busiest.partial ? ', so far' : ''}`,
    plot: plotOf(report, hours, query, service),
    warnings: report.warnings,
  };
};
