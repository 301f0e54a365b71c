import type { JSX } from 'preact';
import type { CallOptions } from '../../../../client';
import { Card, Change } from '../../parts/card';
import { listsWithin } from '../../reports/audiences';
import { daysEndingOn, earliestOf, shift, type Span } from '../../text/days';
import { formatCount, formatShare, formatSpan } from '../../text/format';
import { named } from '../../text/wording';
import { type ActiveQuery, countActive } from './active-report';

/** It has no count if some of its days are no longer kept. */
type Figure = Span & { count?: number };

export type Figures = Record<'dau' | 'wau' | 'mau', { now: Figure; before: Figure }> & {
  mauAWeekAgo: Figure;
  soFar?: Figure;
};

/** Only finished days are compared, and a day with the same weekday, or each Monday would be a boom. */
export async function loadFigures(
  { query, today, firstKeptDay }: { query: ActiveQuery; today: string; firstKeptDay: string | null },
  options: CallOptions,
): Promise<Figures> {
  const { to } = query;
  const end = earliestOf(to, shift(today, -1));

  async function figure(days: number, daysAgo: number): Promise<Figure> {
    const span = daysEndingOn(shift(end, -daysAgo), days);
    if (firstKeptDay && span.from < firstKeptDay) return span;
    return { ...span, count: await countActive(query, span, options) };
  }
  async function pair(days: number, daysAgo: number): Promise<Figures['dau']> {
    const [now, before] = await Promise.all([figure(days, 0), figure(days, daysAgo)]);
    return { now, before };
  }
  const [dau, wau, mau, mauAWeekAgo, soFar] = await Promise.all([
    pair(1, 7),
    pair(7, 7),
    pair(30, 30),
    figure(30, 7),
    to >= today ? figure(1, -1) : undefined,
  ]);
  return { dau, wau, mau, mauAWeekAgo, soFar };
}

const NOT_KEPT = 'Earlier days are no longer kept';

const ratioOf = (day: Figure, month: Figure): number | undefined =>
  day.count !== undefined && month.count ? day.count / month.count : undefined;

export function OverviewCards({
  query,
  dau,
  wau,
  mau,
  mauAWeekAgo,
  soFar,
}: Figures & { query: ActiveQuery }): JSX.Element {
  const { event, where, unit } = query;
  function shown({ count, ...span }: Figure): Omit<Parameters<typeof Card>[0], 'label'> {
    const note = formatSpan(span);
    if (count === undefined) return { value: '–', note };
    return {
      value: formatCount(count),
      note,
      list: listsWithin(query)(`Did ${named(event)}, ${note}`, { event, where, ...span }),
    };
  }
  const active = (abbreviation: string): string =>
    unit === undefined ? `active (${abbreviation})` : 'active accounts';
  const compared = [
    { label: `Daily ${active('DAU')}`, since: 'a week before', ...dau },
    { label: `Weekly ${active('WAU')}`, since: 'prior 7 days', ...wau },
    { label: `Monthly ${active('MAU')}`, since: 'prior 30 days', ...mau },
  ];
  const [ratio, ratioBefore] = [ratioOf(dau.now, mau.now), ratioOf(dau.before, mauAWeekAgo)];
  return (
    <div class="cards">
      {compared.map(({ label, since, now, before }) => (
        <Card key={label} label={label} {...shown(now)}>
          {before.count === undefined ? (
            NOT_KEPT
          ) : (
            <Change of={{ now: now.count!, before: before.count, since }} />
          )}
        </Card>
      ))}
      <Card
        label={unit === undefined ? 'DAU / MAU' : 'Daily / monthly'}
        value={ratio === undefined ? '–' : formatShare(ratio)}
        note={formatSpan(dau.now)}
      >
        {ratio === undefined || ratioBefore === undefined ? (
          'Nothing to compare'
        ) : (
          <Change of={{ now: ratio, before: ratioBefore, since: 'a week before', isShare: true }} />
        )}
      </Card>
      {soFar && (
        <Card label="Today so far" {...shown(soFar)} isPartial>
          Still under way
        </Card>
      )}
    </div>
  );
}
