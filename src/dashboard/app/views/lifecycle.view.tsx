import type { JSX } from 'preact';
import type { Schemas } from '../../../client';
import { Chart } from '../charts/chart';
import type { Plot } from '../charts/plot';
import type { Address } from '../data/address';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import { spanOf } from '../data/days';
import { capitalized, formatCount, formatPeriod, formatSpan, formatTick } from '../data/format';
import { lifecycleSegments, type Stage } from '../data/report.segments';
import { type Scope, useScope } from '../data/scope.hook';
import { listOf } from '../lists/user.source';
import { Answered } from '../parts/answered';
import { Card, Change } from '../parts/card';
import { Filters } from '../parts/filters';
import { Heading } from '../parts/heading';
import { Panel } from '../parts/panel';

type Point = Schemas['LifecyclePoint'];

const STAGES: Stage[] = ['new', 'returning', 'resurrected', 'dormant'];

export function LifecycleView(): JSX.Element {
  const scope = useScope();
  return (
    <>
      <Heading title="Lifecycle">
        <Filters {...scope} />
      </Heading>
      <Answered answer={useAnswer(scope, (query, options) => api.reportLifecycle(query, options))}>
        {({ points }, asked) => (
          <>
            <Cards points={points} scope={asked} />
            <Panel
              title="Who came, and who stayed away"
              note={
                `New users came for the first time. Returning ones also came the ${asked.period} before, and ` +
                `resurrected ones only earlier. Dormant ones came the ${asked.period} before, and not again.`
              }
            >
              <Chart plot={plotOf(points, asked)} />
            </Panel>
          </>
        )}
      </Answered>
    </>
  );
}

/** The last finished period: in one under way, everybody who has not come yet looks dormant. */
function Cards({ points, scope }: { points: Point[]; scope: Scope }): JSX.Element | null {
  const [last, before] = points.filter(({ partial }) => !partial).reverse();
  if (!last) return null;
  return (
    <div class="cards">
      {STAGES.map((stage) => (
        <Card
          key={stage}
          label={capitalized(stage)}
          value={formatCount(last[stage])}
          note={formatPeriod(spanOf(last), scope.period)}
          list={stageList(last, stage, scope)}
        >
          {before && (
            <Change
              now={last[stage]}
              before={before[stage]}
              since={`the ${scope.period} before`}
              isRiseBad={stage === 'dormant'}
            />
          )}
        </Card>
      ))}
    </div>
  );
}

function stageList(point: Point, stage: Stage, { event, period }: Scope): Address {
  const title = `${capitalized(stage)} users of “${event}”, ${formatSpan(spanOf(point))}`;
  return listOf(title, lifecycleSegments({ event, ...spanOf(point) }, period)[stage]);
}

function plotOf(points: Point[], scope: Scope): Plot {
  return {
    kind: 'bar',
    title: 'Lifecycle',
    axis: 'Period',
    columns: points.map((point) => ({
      tick: formatTick(point.start, scope.period),
      title: formatPeriod(spanOf(point), scope.period),
      isPartial: point.partial,
    })),
    series: STAGES.map((stage) => ({
      name: capitalized(stage),
      color: stage,
      isBelowAxis: stage === 'dormant',
      points: points.map((point) => ({ value: point[stage], list: stageList(point, stage, scope) })),
    })),
  };
}
