import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import type { Address } from '../../address/parameters';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { LIMITS } from '../../controls/objections';
import { Answered } from '../../parts/answered';
import { Card, Change } from '../../parts/card';
import { Panel } from '../../parts/panel';
import { type Audience, audiencesOf, type ListOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { lifecycleSegments, type Stage } from '../../reports/report-segments';
import { type Query, useScope } from '../../reports/scope.hook';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { spanOf } from '../../text/days';
import { capitalized, formatCount, formatPeriod, formatSpan, formatTick } from '../../text/format';
import type { Division, Period } from '../../text/periods';
import { coveredNote, named } from '../../text/wording';

type Point = Schemas['LifecyclePoint'];
type Lists = { points: Point[] };
type LifecycleQuery = Query & Division & { event: string };

const STAGES: Stage[] = ['new', 'returning', 'resurrected', 'dormant'];

const definitions = (period: Period): string =>
  `Of each ${period}’s users, new ones came for the first time, returning ones also came the ${period} before, ` +
  `and resurrected ones only earlier. Dormant users came the ${period} before but not that ${period}; ` +
  'they may have come back since.';

export function LifecycleView(): JSX.Element {
  const scope = useScope({ period: 'day', mostPeriods: LIMITS.points, periodsBefore: 1 });
  return (
    <ReportPage title="Lifecycle" scope={scope}>
      <Lifecycle query={{ ...scope.query, ...scope.division, event: scope.event }} />
    </ReportPage>
  );
}

function Lifecycle({ query }: { query: LifecycleQuery }): JSX.Element {
  const csv = (): Promise<Response> => api.reportLifecycle({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportLifecycle)}>
      {(report) => {
        const { whole, groups } = audiencesOf<Lists>(report, query);
        return (
          <>
            <Cards audience={whole} query={query} />
            <Panel
              title="Who came, and who stayed away"
              note={`${definitions(query.period)} ${coveredNote(report, query)}`}
              actions={<CsvButton subject={`lifecycle ${query.event}`} query={query} ask={csv} />}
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
function Cards({
  audience,
  query,
}: {
  audience: Audience<Lists>;
  query: LifecycleQuery;
}): JSX.Element | null {
  const [last, before] = audience.lists.points.filter(({ partial }) => !partial).reverse();
  if (!last) return null;
  return (
    <div class="cards">
      {STAGES.map((stage) => (
        <Card
          key={stage}
          label={capitalized(stage)}
          value={formatCount(last[stage])}
          note={formatPeriod(spanOf(last), query.period)}
          list={stageList(last, stage, query, audience.listOf)}
        >
          {before && (
            <Change
              now={last[stage]}
              before={before[stage]}
              since={`the ${query.period} before`}
              isRiseBad={stage === 'dormant'}
            />
          )}
        </Card>
      ))}
    </div>
  );
}

function stageList(point: Point, stage: Stage, query: LifecycleQuery, listOf: ListOf): Address {
  const title = `${capitalized(stage)} users of ${named(query.event)}, ${formatSpan(spanOf(point))}`;
  return listOf(title, lifecycleSegments({ event: query.event, ...spanOf(point) }, query)[stage]);
}

function plotOf({ name, lists: { points }, listOf }: Audience<Lists>, query: LifecycleQuery): Plot {
  return {
    kind: 'bar',
    title: `Lifecycle, ${name}`,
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
      points: points.map((point) => ({ value: point[stage], list: stageList(point, stage, query, listOf) })),
    })),
  };
}
