import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { navigate, useAddress } from '../../address/address';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { Toggle } from '../../controls/choices';
import { LIMITS } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Panel } from '../../parts/panel';
import { audiencesOf, seriesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { type Query, useScope } from '../../reports/scope.hook';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { spanOf } from '../../text/days';
import { formatPeriod, formatSpan, formatTick } from '../../text/format';
import type { Division } from '../../text/periods';
import { coveredNote, named } from '../../text/wording';
import { OverviewCards } from './overview-cards';
import { RollupCards } from './rollup-cards';

type ActiveQuery = Query & Division & { event: string; window?: number };

const WINDOWS = [
  ['1', 'DAU'],
  ['7', 'WAU'],
  ['30', 'MAU'],
] as const;

export function OverviewView(): JSX.Element {
  const { period = 'day', window: days = '1' } = useAddress();
  const window = period === 'day' ? Number(days) : undefined;
  const scope = useScope({ period: 'day', mostPeriods: LIMITS.points, daysBefore: (window ?? 1) - 1 });
  const { query, event, division } = scope;
  return (
    <ReportPage title="Overview" scope={scope}>
      <OverviewCards event={event} to={query.to} filter={query.filter} />
      <ActiveUsers query={{ ...query, ...division, event, window }} />
      <RollupCards />
    </ReportPage>
  );
}

function ActiveUsers({ query }: { query: ActiveQuery }): JSX.Element {
  const [answer, { window: days = '1' }] = [useAnswer(query, api.reportActive), useAddress()];
  const { event, period, window = 1 } = query;
  const unit = window > 1 ? `in the ${window} days up to each day` : `each ${period}`;
  const covered = answer.reply ? coveredNote(answer.reply, query) : '';
  return (
    <Panel
      title="Active users"
      note={`Distinct users ${unit}. Click a point to list them. ${covered}`}
      actions={
        <>
          {period === 'day' && (
            <Toggle
              label="Window"
              value={days}
              options={WINDOWS}
              onChange={(chosen) => navigate({ window: chosen })}
            />
          )}
          <CsvButton
            subject={`active ${event}`}
            query={query}
            ask={() => api.reportActive({ ...query, format: 'csv' })}
          />
        </>
      }
    >
      <Answered answer={answer}>{(report) => <Chart plot={plotOf(report, query)} />}</Answered>
    </Panel>
  );
}

function plotOf(report: Schemas['ActiveReport'], query: ActiveQuery): Plot {
  const { event, period } = query;
  const audiences = audiencesOf<Pick<typeof report, 'points'>>(report, query);
  return {
    kind: 'line',
    title: 'Active users',
    axis: 'Period',
    columns: report.points.map((point) => ({
      // A rolling window belongs to the day on which it ends.
      tick: formatTick(period === 'day' ? point.end : point.start, period),
      title: formatPeriod(spanOf(point), period),
      isPartial: point.partial,
    })),
    ...seriesOf(audiences, 'Active users', ({ lists, listOf }) =>
      lists.points.map((point) => ({
        value: point.count,
        list: listOf(`Did ${named(event)}, ${formatSpan(spanOf(point))}`, { event, ...spanOf(point) }),
      })),
    ),
  };
}
