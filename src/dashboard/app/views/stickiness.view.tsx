import type { JSX } from 'preact';
import type { Schemas } from '../../../client';
import { Chart } from '../charts/chart';
import type { Plot } from '../charts/plot';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import { counted, formatCount, formatShare, formatSpan } from '../data/format';
import { stickinessSegment } from '../data/report.segments';
import { useScope } from '../data/scope.hook';
import { useService } from '../data/service.context';
import { listOf } from '../lists/user.source';
import { Answered } from '../parts/answered';
import { Card } from '../parts/card';
import { Filters } from '../parts/filters';
import { Heading } from '../parts/heading';
import { Panel } from '../parts/panel';

type Report = Schemas['StickinessReport'] & { event: string };

export function StickinessView(): JSX.Element {
  const { event, from, to } = useScope();
  const { today } = useService();
  const answer = useAnswer({ event, from, to }, (query, options) => api.reportStickiness(query, options));
  return (
    <>
      <Heading title="Stickiness">
        <Filters event={event} from={from} to={to} />
      </Heading>
      <Answered answer={answer}>
        {(report, asked) => (
          <>
            <Cards {...report} event={asked.event} />
            <Panel
              title="Users by their number of active days"
              note={`${formatSpan(report)}. Click a bar to list its users.`}
              actions={report.to >= today && <span class="badge partial">Today is still under way</span>}
            >
              <Chart plot={plotOf({ ...report, event: asked.event })} />
            </Panel>
          </>
        )}
      </Answered>
    </>
  );
}

function Cards({ buckets, ...activity }: Report): JSX.Element {
  const usersWith = (minDays: number): number =>
    buckets.slice(minDays - 1).reduce((sum, { count }) => sum + count, 0);
  const users = usersWith(1);
  const visits = buckets.reduce((sum, { days, count }) => sum + days * count, 0);
  const thresholds = new Set([1, 2, Math.ceil(buckets.length / 2), buckets.length]);
  return (
    <div class="cards">
      {[...thresholds]
        .filter((minDays) => minDays <= buckets.length)
        .map((minDays) => {
          const days = `${minDays > 1 && minDays === buckets.length ? 'all' : 'at least'} ${counted(minDays, 'day')}`;
          const title = `Did “${activity.event}” on ${days}, ${formatSpan(activity)}`;
          return (
            <Card
              key={minDays}
              label={`On ${days}`}
              value={formatCount(usersWith(minDays))}
              list={listOf(title, { ...activity, minDays })}
            >
              {users > 0 && `${formatShare(usersWith(minDays) / users)} of active users`}
            </Card>
          );
        })}
      <Card label="Average days" value={users > 0 ? (visits / users).toFixed(1) : '–'}>
        For each active user
      </Card>
    </div>
  );
}

function plotOf({ buckets, ...activity }: Report): Plot {
  const points = buckets.map(({ days, count }) => {
    const title = `Did “${activity.event}” on exactly ${counted(days, 'day')}, ${formatSpan(activity)}`;
    return { value: count, list: listOf(title, stickinessSegment(activity, days)) };
  });
  return {
    kind: 'bar',
    title: 'Stickiness',
    axis: 'Active on',
    columns: buckets.map(({ days }) => ({
      tick: String(days),
      title: counted(days, 'day'),
      isPartial: false,
    })),
    series: [{ name: 'Users', color: 'accent', points }],
  };
}
