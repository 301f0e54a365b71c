import type { JSX } from 'preact';
import type { CallOptions } from '../../../client';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import { daysEndingOn, shift, type Span } from '../data/days';
import { formatCount, formatShare, formatSpan } from '../data/format';
import { useService } from '../data/service.context';
import { listOf } from '../lists/user.source';
import { Answered } from '../parts/answered';
import { Card, Change } from '../parts/card';

interface Question {
  event: string;
  to?: string;
  today: string;
}

type Figure = Span & { count: number };
type Figures = Record<'dau' | 'wau' | 'mau', { now: Figure; before: Figure }> & {
  mauAWeekAgo: Figure;
  soFar?: Figure;
};

/** Only finished days are compared, and a day with the same weekday, or each Monday would be a boom. */
async function loadFigures({ event, to, today }: Question, options: CallOptions): Promise<Figures> {
  const last = await api.countActive({ event, to }, options);
  const isUnderWay = last.to! >= today;
  const end = isUnderWay ? shift(today, -1) : last.to!;

  async function figure(days: number, daysAgo: number): Promise<Figure> {
    const span = daysEndingOn(shift(end, -daysAgo), days);
    return { ...span, count: (await api.countActive({ event, ...span }, options)).count };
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
    isUnderWay ? figure(1, -1) : undefined,
  ]);
  return { dau, wau, mau, mauAWeekAgo, soFar };
}

export function OverviewCards({ event, to }: Omit<Question, 'today'>): JSX.Element {
  const answer = useAnswer({ event, to, today: useService().today }, loadFigures);
  return (
    <Answered answer={answer}>{(figures, asked) => <Cards {...figures} event={asked.event} />}</Answered>
  );
}

function Cards({ event, dau, wau, mau, mauAWeekAgo, soFar }: Figures & { event: string }): JSX.Element {
  const shown = ({ count, ...span }: Figure): Omit<Parameters<typeof Card>[0], 'label'> => ({
    value: formatCount(count),
    note: formatSpan(span, 'short'),
    list: listOf(`Did “${event}”, ${formatSpan(span)}`, { event, ...span }),
  });
  const compared = [
    { label: 'Daily active (DAU)', since: 'a week before', ...dau },
    { label: 'Weekly active (WAU)', since: 'prior 7 days', ...wau },
    { label: 'Monthly active (MAU)', since: 'prior 30 days', ...mau },
  ];
  const ratio = dau.now.count / mau.now.count;
  return (
    <div class="cards">
      {compared.map(({ label, since, now, before }) => (
        <Card key={label} label={label} {...shown(now)}>
          <Change now={now.count} before={before.count} since={since} />
        </Card>
      ))}
      <Card
        label="DAU / MAU"
        value={mau.now.count > 0 ? formatShare(ratio) : '–'}
        note={formatSpan(dau.now, 'short')}
      >
        {mau.now.count > 0 && mauAWeekAgo.count > 0 ? (
          <Change now={ratio} before={dau.before.count / mauAWeekAgo.count} since="a week before" isShare />
        ) : (
          'Nothing to compare yet'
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
