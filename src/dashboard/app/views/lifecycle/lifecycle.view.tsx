import type { JSX } from 'preact';
import type { Schemas, Segment } from '../../../../client';
import { useAddress } from '../../address/address';
import type { Address } from '../../address/parameters';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { LIMITS } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Card, Change, type Comparison } from '../../parts/card';
import { Panel } from '../../parts/panel';
import { type Audience, audiencesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import type { Summarize } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { type Service, useService } from '../../service/service-context';
import { spanOf } from '../../text/days';
import { capitalized, formatCount, formatPeriod, formatSpan, formatTick } from '../../text/format';
import { type Division, periodBefore } from '../../text/periods';
import { coveredNote, named, nounOf } from '../../text/wording';

type Point = Schemas['LifecyclePoint'];
type Lists = { points: Point[] };
type LifecycleQuery = Query & Division & { event: string };

const STAGES = ['new', 'returning', 'resurrected', 'dormant'] as const;
type Stage = (typeof STAGES)[number];

const definitions = ({ period, unit }: LifecycleQuery): string =>
  `Of each ${period}’s ${nounOf(unit)}s, new ones came for the first time, returning ones also came the ${period} before, ` +
  `and resurrected ones only earlier. Dormant ${nounOf(unit)}s came the ${period} before but not that ${period}; ` +
  'they may have come back since.';

function readLifecycle(address: Address, service: Service): { scope: Scope; query: LifecycleQuery } {
  const scope = scopeOf(address, service, { period: 'day', mostPeriods: LIMITS.points, periodsBefore: 1 });
  return { scope, query: { ...scope.query, ...scope.division, event: scope.event } };
}

export function LifecycleView(): JSX.Element {
  const { scope, query } = readLifecycle(useAddress(), useService());
  return (
    <ReportPage title="Lifecycle" scope={scope}>
      <Lifecycle query={query} />
    </ReportPage>
  );
}

function Lifecycle({ query }: { query: LifecycleQuery }): JSX.Element {
  const service = useService();
  const csv = (): Promise<Response> => api.reportLifecycle({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportLifecycle)}>
      {(report) => {
        const { whole, groups } = audiencesOf<Lists>(report, query, service);
        return (
          <>
            <Cards audience={whole} query={query} />
            <Panel
              title="Who came, and who stayed away"
              note={`${definitions(query)} ${coveredNote(report, query)}`}
              actions={
                <CsvButton subject={`lifecycle ${query.event} ${query.period}s`} query={query} ask={csv} />
              }
            >
              <Chart plot={plotOf(whole, query)} />
            </Panel>
            {groups.length > 0 && (
              <div class="multiples">
                {groups.map((group) => (
                  <Panel key={group.name} title={group.name}>
                    <Chart plot={plotOf(group, query)} />
                  </Panel>
                ))}
              </div>
            )}
          </>
        );
      }}
    </Answered>
  );
}

/** The last finished period: in one under way, everybody who has not come yet looks dormant. */
const lastOf = ({ points }: Lists): Point | undefined => points.findLast(({ partial }) => !partial);

function changeOf({ points }: Lists, stage: Stage, { period }: Division): Comparison | undefined {
  const [last, before] = points.filter(({ partial }) => !partial).reverse();
  if (!last || !before) return undefined;
  return {
    now: last[stage],
    before: before[stage],
    since: `the ${period} before`,
    isRiseBad: stage === 'dormant',
  };
}

function Cards({
  audience,
  query,
}: {
  audience: Audience<Lists>;
  query: LifecycleQuery;
}): JSX.Element | null {
  const last = lastOf(audience.lists);
  if (!last) return null;
  return (
    <div class="cards">
      {STAGES.map((stage) => (
        <Card
          key={stage}
          label={capitalized(stage)}
          value={formatCount(last[stage])}
          note={formatPeriod(spanOf(last), query.period)}
          list={stageList(last, stage, query, audience)}
        >
          <Change of={changeOf(audience.lists, stage, query)} />
        </Card>
      ))}
    </div>
  );
}

function stageList(point: Point, stage: Stage, query: LifecycleQuery, audience: Audience<Lists>): Address {
  const current = { event: query.event, where: audience.where, ...spanOf(point) };
  const previous = { ...current, ...periodBefore(query, current.from) };
  const first = { ...current, match: 'first' } as const;
  const segments: Record<Stage, Segment> = {
    new: first,
    returning: { and: [current, previous] },
    resurrected: { and: [current, { not: previous }, { not: first }] },
    dormant: { and: [previous, { not: current }] },
  };
  const title = `${capitalized(stage)} ${nounOf(query.unit)}s of ${named(query.event)}, ${formatSpan(current)}`;
  return audience.listOf(title, segments[stage]);
}

function plotOf(audience: Audience<Lists>, query: LifecycleQuery): Plot {
  const { points } = audience.lists;
  return {
    kind: 'bar',
    title: `Lifecycle, ${audience.name}`,
    axis: 'Period',
    columns: points.map((point) => ({
      tick: formatTick(point.start, query.period),
      title: formatPeriod(spanOf(point), query.period),
      isPartial: point.partial,
    })),
    series: STAGES.map((stage) => ({
      name: capitalized(stage),
      color: stage,
      isBelowAxis: stage === 'dormant',
      points: points.map((point) => ({
        value: point[stage],
        list: stageList(point, stage, query, audience),
      })),
    })),
  };
}

export const summarizeLifecycle: Summarize = async (address, service, options) => {
  const query = { ...readLifecycle(address, service).query, by: undefined, byProperty: undefined };
  const report = await api.reportLifecycle(query, options);
  const last = lastOf(report);
  return {
    value: last ? formatCount(last.new) : '–',
    note: last
      ? `New ${nounOf(query.unit)}s of ${named(query.event)}, ${formatSpan(spanOf(last))}`
      : `No ${query.period} of this range is over yet.`,
    change: changeOf(report, 'new', query),
    plot: plotOf(audiencesOf<Lists>(report, query, service).whole, query),
    warnings: report.warnings,
  };
};
