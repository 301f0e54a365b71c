import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { LIMITS } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { audiencesOf, seriesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { stickinessSegment } from '../../reports/report-segments';
import { type Query, useScope } from '../../reports/scope.hook';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { counted, formatSpan } from '../../text/format';
import { named, unfinishedNote } from '../../text/wording';
import { StickinessCards } from './stickiness-cards';

type StickinessQuery = Query & { event: string };

export function StickinessView(): JSX.Element {
  const scope = useScope({ mostPeriods: LIMITS.countedDays });
  return (
    <ReportPage title="Stickiness" scope={scope} without={['period']}>
      <Stickiness query={{ ...scope.query, event: scope.event }} />
    </ReportPage>
  );
}

function Stickiness({ query }: { query: StickinessQuery }): JSX.Element {
  const unfinished = unfinishedNote(query.to, useService().today);
  const csv = (): Promise<Response> => api.reportStickiness({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportStickiness)}>
      {(report) => (
        <>
          <Unfinished>{unfinished}</Unfinished>
          <StickinessCards {...query} buckets={report.buckets} isPartial={unfinished !== undefined} />
          <Panel
            title="Users by their number of active days"
            note={`${formatSpan(query)}. Click a number of days to list its users.`}
            actions={<CsvButton subject={`stickiness ${query.event}`} query={query} ask={csv} />}
          >
            <Chart plot={plotOf(report, query)} />
          </Panel>
        </>
      )}
    </Answered>
  );
}

function plotOf(report: Schemas['StickinessReport'], query: StickinessQuery): Plot {
  const { event, from, to } = query;
  const audiences = audiencesOf<Pick<typeof report, 'buckets'>>(report, query);
  return {
    kind: audiences.groups.length > 0 ? 'line' : 'bar',
    title: 'Stickiness',
    axis: 'Active on',
    columns: report.buckets.map(({ days }) => ({
      tick: String(days),
      title: counted(days, 'day'),
      isPartial: false,
    })),
    ...seriesOf(audiences, 'Users', ({ lists, listOf }) =>
      lists.buckets.map(({ days, count }) => {
        const title = `Did ${named(event)} on exactly ${counted(days, 'day')}, ${formatSpan(query)}`;
        return { value: count, list: listOf(title, stickinessSegment({ event, from, to }, days)) };
      }),
    ),
  };
}
