import type { JSX } from 'preact';
import type { Schemas, Segment } from '../../../../client';
import { navigate, useAddress } from '../../address/address';
import type { Address, Where } from '../../address/parameters';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { Toggle } from '../../controls/choices';
import { LIMITS } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Card } from '../../parts/card';
import { Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { audiencesOf, listsWithin, seriesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import { changeOver, type Summarize } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { type Service, useService } from '../../service/service-context';
import {
  capitalized,
  counted,
  formatCount,
  formatShare,
  formatSpan,
  formatSpanSoFar,
} from '../../text/format';
import { type Division, PERIODS } from '../../text/periods';
import { coveredNote, named, nounOf, unfinishedNote } from '../../text/wording';

type StickinessQuery = Query & Division & { event: string };
type Report = Schemas['StickinessReport'];

interface Props {
  report: Report;
  query: StickinessQuery;
}

/** Its period is `per`, since addresses of this view have always carried the other reports' `period` along. */
function readStickiness(address: Address, service: Service): { scope: Scope; query: StickinessQuery } {
  const scope = scopeOf({ ...address, period: address.per }, service, {
    without: ['period'],
    period: 'day',
    mostPeriods: LIMITS.countedDays,
  });
  return { scope, query: { ...scope.query, ...scope.division, event: scope.event } };
}

export function StickinessView(): JSX.Element {
  const { scope, query } = readStickiness(useAddress(), useService());
  const options = (
    <>
      {capitalized(nounOf(query.unit))}s by their active
      <Toggle
        label="Period"
        value={query.period}
        options={PERIODS.map((period) => [period, `${capitalized(period)}s`])}
        onChange={(per) => navigate({ per })}
      />
    </>
  );
  return (
    <ReportPage title="Stickiness" scope={scope} setup={{ per: query.period }} options={options}>
      <Stickiness query={query} />
    </ReportPage>
  );
}

function Stickiness({ query }: { query: StickinessQuery }): JSX.Element {
  const [service, { event, period, unit }] = [useService(), query];
  const csv = (): Promise<Response> => api.reportStickiness({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportStickiness)}>
      {(report) => (
        <>
          <Unfinished>{unfinishedNote(report.to, service.today)}</Unfinished>
          {report.buckets.length > 0 && <Cards report={report} query={query} />}
          <Panel
            title={`${capitalized(nounOf(unit))}s by their number of active ${period}s`}
            note={`${coveredNote(report, query)} Click a number of ${period}s to list its ${nounOf(unit)}s.`}
            actions={<CsvButton subject={`stickiness ${event} ${period}s`} query={query} ask={csv} />}
          >
            <Chart plot={plotOf({ report, query }, service)} />
          </Panel>
        </>
      )}
    </Answered>
  );
}

/** Those who were active in at least so many of the report's periods. */
function atLeast({ report: { from, to }, query }: Props, periods: number, where?: Where): Segment {
  const { event, period, weekStart } = query;
  const rule = period === 'day' ? { minDays: periods } : { minPeriods: periods, period, weekStart };
  return { event, where, from, to, ...rule };
}

const countWith = ({ buckets }: Report, least: number): number =>
  buckets.slice(least - 1).reduce((sum, { count }) => sum + count, 0);

function averageOf(report: Report): number | undefined {
  const periods = report.buckets.reduce((sum, { days, count }) => sum + days * count, 0);
  return periods > 0 ? periods / countWith(report, 1) : undefined;
}

const formatAverage = (average?: number): string => average?.toFixed(1) ?? '–';

const prepositionOf = ({ period }: Division): string => (period === 'day' ? 'on' : 'in');

function Cards({ report, query }: Props): JSX.Element {
  const { event, period, unit, where } = query;
  const [active, most, span] = [countWith(report, 1), report.buckets.length, formatSpan(report)];
  const { today } = useService();
  const common = { note: formatSpanSoFar(report, today), isPartial: report.to >= today };
  const thresholds = [...new Set([1, 2, Math.ceil(most / 2), most])].filter((least) => least <= most);
  return (
    <div class="cards">
      {thresholds.map((least) => {
        const often = `${prepositionOf(query)} ${least > 1 && least === most ? 'all' : 'at least'} ${counted(least, period)}`;
        return (
          <Card
            key={least}
            {...common}
            label={capitalized(often)}
            value={formatCount(countWith(report, least))}
            list={listsWithin(query)(
              `Did ${named(event)} ${often}, ${span}`,
              atLeast({ report, query }, least, where),
            )}
          >
            {active > 0 && `${formatShare(countWith(report, least) / active)} of active ${nounOf(unit)}s`}
          </Card>
        );
      })}
      <Card {...common} label={`Average ${period}s`} value={formatAverage(averageOf(report))}>
        For each active {nounOf(unit)}
      </Card>
    </div>
  );
}

function plotOf(props: Props, service: Service): Plot {
  const { report, query } = props;
  const { event, period, unit } = query;
  const audiences = audiencesOf<Pick<Report, 'buckets'>>(report, query, service);
  return {
    kind: audiences.groups.length > 0 ? 'line' : 'bar',
    title: 'Stickiness',
    axis: `Active ${prepositionOf(query)}`,
    columns: report.buckets.map(({ days }) => ({
      tick: String(days),
      title: counted(days, period),
      isPartial: false,
    })),
    ...seriesOf(audiences, `${capitalized(nounOf(unit))}s`, ({ lists, listOf, where }) =>
      lists.buckets.map(({ days, count }) => {
        const title = `Did ${named(event)} ${prepositionOf(query)} exactly ${counted(days, period)}, ${formatSpan(report)}`;
        const some = atLeast(props, days, where);
        // Nobody has more periods than the range, and one more could be past a segment's limit.
        const isMost = days === report.buckets.length;
        return {
          value: count,
          list: listOf(title, isMost ? some : { and: [some, { not: atLeast(props, days + 1, where) }] }),
        };
      }),
    ),
  };
}

export const summarizeStickiness: Summarize = async (address, service, options) => {
  const { query } = readStickiness(address, service);
  const whole = { ...query, by: undefined, byProperty: undefined };
  const [report, change] = await Promise.all([
    api.reportStickiness(query, options),
    changeOver(query, service, {
      division: query,
      format: formatAverage,
      figureOf: (span) => api.reportStickiness({ ...whole, ...span }, options).then(averageOf),
    }),
  ]);
  return {
    value: formatAverage(averageOf(report)),
    note: `Active ${query.period}s of the average ${nounOf(query.unit)}, ${formatSpanSoFar(report, service.today)}`,
    change,
    plot: plotOf({ report, query }, service),
    warnings: report.warnings,
  };
};
