import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { navigate, useAddress } from '../../address/address';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { daysObjection, LIMITS, stepsObjection } from '../../controls/objections';
import { StepsEditor } from '../../controls/steps.editor';
import { Answered } from '../../parts/answered';
import { Empty, Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { type Audiences, audiencesOf, seriesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { changeOver, type Summarize } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { lengthOf, shift } from '../../text/days';
import { capitalized, counted, formatCount, formatDay, formatShare, formatSpan } from '../../text/format';
import { named, nounOf } from '../../text/wording';
import { type FunnelQuery, funnelSegment, readFunnel, stepName } from './funnel-query';
import { FunnelGroups, FunnelSteps, type Steps } from './funnel-tables';

/** The whole report, ten values of a property and all the others are each a funnel to the service. */
const FUNNELS_BY_PROPERTY = 12;

export function FunnelView(): JSX.Element {
  const { scope, query } = readFunnel(useAddress(), useService());
  const { steps, within, attempts, unit } = query;
  const objection = stepsObjection(steps) ?? daysObjection('Within', within);
  const options = (
    <>
      {capitalized(nounOf(unit))}s who did
      <StepsEditor
        steps={steps}
        within={within}
        attempts={attempts}
        objection={objection}
        onSteps={(edited) => navigate({ steps: edited })}
        onWithin={(days) => navigate({ within: String(days) })}
        onAttempts={(chosen) => navigate({ attempts: chosen })}
      />
    </>
  );
  return (
    <ReportPage
      title="Funnel"
      scope={scope}
      setup={{ steps, within: String(within), attempts }}
      options={options}
      objection={objection}
    >
      <Funnel query={query} />
    </ReportPage>
  );
}

/** A funnel that is too large to be timed can still be counted. */
function canBeTimed({ steps, within, byProperty, ...span }: FunnelQuery): boolean {
  const funnels = byProperty ? FUNNELS_BY_PROPERTY : 1;
  return funnels * lengthOf(span) * within * (steps.length - 1) <= LIMITS.attemptDays;
}

function rulesOf(query: FunnelQuery): string {
  const { steps, within, attempts, unit } = query;
  const [first, span] = [named(steps[0]!), formatSpan(query)];
  const days = `${counted(within, 'day')}, that one included, for the other steps.`;
  const entry =
    attempts === 'any'
      ? `Each day of ${first} in ${span} begins an attempt, which has ${days} Each ${nounOf(unit)} counts once, by the furthest.`
      : `${capitalized(nounOf(unit))}s enter on their first day of ${first} in ${span}, and have ${days}`;
  const repeats = new Set(steps).size < steps.length ? ', so a repeated event must come on a later day' : '';
  return `${entry} Order within a day is not known${repeats}.`;
}

function Funnel({ query }: { query: FunnelQuery }): JSX.Element {
  const [service, { steps, within, to, by, byProperty }] = [useService(), query];
  const csv = (): Promise<Response> => api.reportFunnel({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer({ ...query, timing: canBeTimed(query) }, api.reportFunnel)}>
      {(report) => {
        const audiences = audiencesOf<Steps>(report, query, service);
        return (
          <>
            <Panel
              title="Conversion"
              note={rulesOf(query)}
              actions={<CsvButton subject={`funnel ${steps.join(' ')}`} query={query} ask={csv} />}
            >
              <Unfinished>
                {report.partial &&
                  `Not final: the last to enter have until ${formatDay(shift(to, within - 1))}, so some who dropped off may yet go on.`}
              </Unfinished>
              <FunnelSteps audience={audiences.whole} query={query} />
            </Panel>
            {audiences.groups.length > 0 && (
              <Panel title={`By ${byProperty ?? by!}`} note="Each share is of the group’s own entrants.">
                <FunnelGroups groups={audiences.groups} query={query} />
              </Panel>
            )}
            {report.steps.at(-1)!.count > 0 && within > 1 && (
              <Timing audiences={audiences} query={query} isPartial={report.partial} />
            )}
          </>
        );
      }}
    </Answered>
  );
}

function Timing({
  audiences,
  query,
  isPartial,
}: {
  audiences: Audiences<Steps>;
  query: FunnelQuery;
  isPartial: boolean;
}): JSX.Element {
  const isTimed = audiences.whole.lists.daysToConvert !== undefined;
  const quickest = query.attempts === 'any' ? ', in their quickest attempt' : '';
  const soFar = isPartial ? ' The later days can still grow.' : '';
  const timed = { ...query, timing: true };
  const csv = (): Promise<Response> => api.reportFunnel({ ...timed, format: 'csv' });
  return (
    <Panel
      title="Days to convert"
      note={`From the first step to the last${quickest}. 0 is the same day.${soFar}`}
      actions={
        isTimed && (
          <CsvButton
            what="the days"
            subject={`days to convert ${query.steps.join(' ')}`}
            query={timed}
            ask={csv}
          />
        )
      }
    >
      {isTimed ? (
        <Chart plot={timingPlot(audiences, query)} />
      ) : (
        <Empty>This funnel is too large to be timed. Shorten its range or its days, or remove a step.</Empty>
      )}
    </Panel>
  );
}

function timingPlot(audiences: Audiences<Steps>, query: FunnelQuery): Plot {
  const path = query.steps.map(named).join(' → ');
  return {
    kind: audiences.groups.length > 0 ? 'line' : 'bar',
    title: 'Days to convert',
    axis: 'After',
    columns: audiences.whole.lists.daysToConvert!.map(({ days }) => ({
      tick: String(days),
      title: counted(days, 'day'),
      isPartial: false,
    })),
    ...seriesOf(audiences, `${capitalized(nounOf(query.unit))}s`, ({ lists, listOf, where }) =>
      lists.daysToConvert!.map(({ days, count }) => {
        const byThen = funnelSegment({ ...query, within: days + 1 }, where);
        const segment =
          days > 0 ? { and: [byThen, { not: funnelSegment({ ...query, within: days }, where) }] } : byThen;
        const title = `Did ${path} in ${counted(days, 'day')}, having entered ${formatSpan(query)}`;
        return { value: count, list: listOf(title, segment) };
      }),
    ),
  };
}

const conversionOf = ({ steps }: Schemas['FunnelReport']): number | undefined =>
  steps[0]!.count > 0 ? steps.at(-1)!.count / steps[0]!.count : undefined;

export const summarizeFunnel: Summarize = async (address, service, options) => {
  const query = { ...readFunnel(address, service).query, by: undefined, byProperty: undefined };
  const [report, change] = await Promise.all([
    api.reportFunnel(query, options),
    changeOver(query, service, {
      daysAfter: query.within - 1,
      figureOf: (span) => api.reportFunnel({ ...query, ...span }, options).then(conversionOf),
    }),
  ]);
  const conversion = conversionOf(report);
  const entrants = `${nounOf(query.unit)}s who entered ${formatSpan(query)}`;
  return {
    value: conversion === undefined ? '–' : formatShare(conversion),
    note: `Completed within ${counted(query.within, 'day')}, of the ${entrants}${report.partial ? ', so far' : ''}`,
    change,
    rows: report.steps.map(({ event, count }, index) => [stepName(event, index), formatCount(count)]),
    warnings: report.warnings,
  };
};
