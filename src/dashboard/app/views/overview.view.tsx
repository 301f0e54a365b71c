import type { JSX } from 'preact';
import type { Input, Schemas } from '../../../client';
import { Chart } from '../charts/chart';
import type { Plot } from '../charts/plot';
import { choiceOf, navigate, useAddress } from '../data/address';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import { spanOf } from '../data/days';
import { formatPeriod, formatSpan, formatTick } from '../data/format';
import { type Scope, useScope } from '../data/scope.hook';
import { listOf } from '../lists/user.source';
import { Answered } from '../parts/answered';
import { Toggle } from '../parts/controls';
import { Filters } from '../parts/filters';
import { Heading } from '../parts/heading';
import { Panel } from '../parts/panel';
import { OverviewCards } from './overview.cards';
import { RollupCards } from './rollup.cards';

const WINDOWS = [
  ['1', 'DAU'],
  ['7', 'WAU'],
  ['30', 'MAU'],
] as const;

export function OverviewView(): JSX.Element {
  const scope = useScope();
  const days = choiceOf(useAddress(), 'window', ['1', '7', '30']) ?? '1';
  const isDaily = scope.period === 'day';
  const answer = useAnswer({ ...scope, window: isDaily ? Number(days) : undefined }, (query, options) =>
    api.reportActive(query, options),
  );
  const unit = isDaily && days !== '1' ? `in the ${days} days up to each day` : `each ${scope.period}`;
  return (
    <>
      <Heading title="Overview">
        <Filters {...scope} />
      </Heading>
      <OverviewCards event={scope.event} to={scope.to} />
      <Panel
        title="Active users"
        note={`Distinct users ${unit}. Click a point to list them.`}
        actions={
          isDaily && (
            <Toggle
              label="Window"
              value={days}
              options={WINDOWS}
              onChange={(window) => navigate({ window })}
            />
          )
        }
      >
        <Answered answer={answer}>{(report, query) => <Chart plot={plotOf(report, query)} />}</Answered>
      </Panel>
      <RollupCards />
    </>
  );
}

function plotOf({ points }: Schemas['ActiveReport'], { event, period }: Scope & Input<'reportActive'>): Plot {
  return {
    kind: 'line',
    title: 'Active users',
    axis: 'Period',
    columns: points.map((point) => ({
      // A rolling window belongs to the day on which it ends.
      tick: formatTick(period === 'day' ? point.end : point.start, period),
      title: formatPeriod(spanOf(point), period),
      isPartial: point.partial,
    })),
    series: [
      {
        name: 'Active users',
        color: 'accent',
        points: points.map((point) => ({
          value: point.count,
          list: listOf(`Did “${event}”, ${formatSpan(spanOf(point))}`, { event, ...spanOf(point) }),
        })),
      },
    ],
  };
}
