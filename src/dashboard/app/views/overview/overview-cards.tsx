import type { JSX } from 'preact';
import type { CallOptions, Segment } from '../../../../client';
import { Answered } from '../../parts/answered';
import { Card, Change } from '../../parts/card';
import { listsWithin } from '../../reports/audiences';
import { allOf } from '../../segments/segment-tree';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { daysEndingOn, earliestOf, shift, type Span } from '../../text/days';
import { formatCount, formatShare, formatSpan } from '../../text/format';
import { named } from '../../text/wording';

interface Props {
  event: string;
  to: string;
  filter?: Segment;
}

/** It has no count if some of its days are no longer kept. */
type Figure = Span & { count?: number };

type Figures = Record<'dau' | 'wau' | 'mau', { now: Figure; before: Figure }> & {
  mauAWeekAgo: Figure;
  soFar?: Figure;
};

/** Only finished days are compared, and a day with the same weekday, or each Monday would be a boom. */
async function loadFigures(
  question: Props & { today: string; firstKeptDay: string | null },
  options: CallOptions,
): Promise<Figures> {
  const { event, to, filter, today, firstKeptDay } = question;
  const end = earliestOf(to, shift(today, -1));

  async function figure(days: number, daysAgo: number): Promise<Figure> {
    const span = daysEndingOn(shift(end, -daysAgo), days);
    if (firstKeptDay && span.from < firstKeptDay) return span;
    const { count } = await api.countSegment({ segment: allOf({ event, ...span }, filter) }, options);
    return { ...span, count };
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

export function OverviewCards(props: Props): JSX.Element {
  const { today, firstKeptDay } = useService();
  const answer = useAnswer({ ...props, today, firstKeptDay }, loadFigures);
  return <Answered answer={answer}>{(figures) => <Cards {...figures} {...props} />}</Answered>;
}

const NOT_KEPT = 'Earlier days are no longer kept';

const ratioOf = (day: Figure, month: Figure): number | undefined =>
  day.count !== undefined && month.count ? day.count / month.count : undefined;

function Cards({ event, filter, dau, wau, mau, mauAWeekAgo, soFar }: Figures & Props): JSX.Element {
  function shown({ count, ...span }: Figure): Omit<Parameters<typeof Card>[0], 'label'> {
    const note = formatSpan(span);
    if (count === undefined) return { value: '–', note };
    return {
      value: formatCount(count),
      note,
      list: listsWithin(filter)(`Did ${named(event)}, ${note}`, { event, ...span }),
    };
  }
  const compared = [
    { label: 'Daily active (DAU)', since: 'a week before', ...dau },
    { label: 'Weekly active (WAU)', since: 'prior 7 days', ...wau },
    { label: 'Monthly active (MAU)', since: 'prior 30 days', ...mau },
  ];
  const [ratio, ratioBefore] = [ratioOf(dau.now, mau.now), ratioOf(dau.before, mauAWeekAgo)];
  return (
    <div class="cards">
      {compared.map(({ label, since, now, before }) => (
        <Card key={label} label={label} {...shown(now)}>
          {before.count === undefined ? (
            NOT_KEPT
          ) : (
            <Change now={now.count!} before={before.count} since={since} />
          )}
        </Card>
      ))}
      <Card
        label="DAU / MAU"
        value={ratio === undefined ? '–' : formatShare(ratio)}
        note={formatSpan(dau.now)}
      >
        {ratio === undefined || ratioBefore === undefined ? (
          'Nothing to compare'
        ) : (
          <Change now={ratio} before={ratioBefore} since="a week before" isShare />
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
