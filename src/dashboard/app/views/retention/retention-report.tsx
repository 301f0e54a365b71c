import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { Answered } from '../../parts/answered';
import { Empty, Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { type Audiences, audiencesOf, seriesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { capitalized, counted, formatDay } from '../../text/format';
import type { Period } from '../../text/periods';
import { coveredNote } from '../../text/wording';
import { type Cohorts, type RetentionQuery, RetentionTable } from './retention-table';

export function Retention({ query }: { query: RetentionQuery }): JSX.Element {
  return (
    <Answered answer={useAnswer(query, api.reportRetention)}>
      {(report) =>
        report.cohorts.length > 0 ? (
          <Panels report={report} query={query} />
        ) : (
          <Empty>This range has not begun yet.</Empty>
        )
      }
    </Answered>
  );
}

function Panels({
  report,
  query,
}: {
  report: Schemas['RetentionReport'];
  query: RetentionQuery;
}): JSX.Element {
  const { event, period, mode } = query;
  const service = useService();
  const { today } = service;
  const audiences = audiencesOf<Cohorts>(report, query, service);
  // "Or after" reaches to the range's end, so a visit today can raise a cell of any age.
  const isGrowing = mode === 'onOrAfter' && report.to >= today;
  const table = { query, lastDay: report.to, isGrowing };
  const orAfter = mode === 'onOrAfter' ? `“Or after” counts returns up to ${formatDay(report.to)}.` : '';
  const csv = (): Promise<Response> => api.reportRetention({ ...query, format: 'csv' });
  return (
    <>
      <Panel
        title="Cohorts"
        note={`Click a cell to list its users. Striped cells are still under way. ${coveredNote(report, query)} ${orAfter}`}
        actions={<CsvButton subject={`retention ${event}`} query={query} ask={csv} />}
      >
        <Unfinished>
          {isGrowing && `Not final: a return today, ${formatDay(today)}, can still raise any cell.`}
        </Unfinished>
        <RetentionTable label="Retention by cohort" audience={audiences.whole} {...table} />
      </Panel>
      <Panel title="Overall retention" note={`All cohorts together, without the striped cells. ${orAfter}`}>
        {report.overall.some((rate) => rate !== null) ? (
          <Chart plot={plotOf(audiences, period, isGrowing)} />
        ) : (
          <Empty>No cohort of a finished {period} has any users.</Empty>
        )}
      </Panel>
      {audiences.groups.map((group) => (
        <Panel key={group.name} title={group.name}>
          <RetentionTable label={`Retention by cohort, ${group.name}`} audience={group} {...table} />
        </Panel>
      ))}
    </>
  );
}

function plotOf(audiences: Audiences<Cohorts>, period: Period, isPartial: boolean): Plot {
  const length = audiences.whole.lists.overall.findLastIndex((rate) => rate !== null) + 1;
  return {
    kind: 'line',
    title: 'Overall retention',
    axis: 'After',
    isShare: true,
    columns: Array.from({ length }, (_, distance) => ({
      tick: `${capitalized(period)} ${distance}`,
      title: counted(distance, period),
      isPartial,
    })),
    ...seriesOf(audiences, 'Retained', ({ lists }) =>
      lists.overall.slice(0, length).map((value) => ({ value })),
    ),
  };
}
