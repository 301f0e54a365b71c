import type { JSX } from 'preact';
import { navigate, useAddress } from '../../address/address';
import { daysObjection, LIMITS, stepsObjection } from '../../controls/objections';
import { firstSteps, StepsEditor } from '../../controls/steps.editor';
import { Answered } from '../../parts/answered';
import { Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { audiencesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { ReportPage } from '../../reports/report-page';
import { useScope } from '../../reports/scope.hook';
import { DEFAULT_FUNNEL_DAYS } from '../../segments/segment-tree';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { shift } from '../../text/days';
import { counted, formatDay, formatSpan } from '../../text/format';
import { named } from '../../text/wording';
import { FunnelGroups, type FunnelQuery, FunnelSteps, type Steps } from './funnel-tables';

export function FunnelView(): JSX.Element {
  const [scope, address, service] = [useScope({ mostPeriods: LIMITS.rangeDays }), useAddress(), useService()];
  const steps = address.steps ?? firstSteps(service, scope.event);
  const within = Number(address.within ?? DEFAULT_FUNNEL_DAYS);
  const objection = stepsObjection(steps) ?? daysObjection('Within', within);
  const options = (
    <>
      Users who did
      <StepsEditor
        steps={steps}
        within={within}
        objection={objection}
        onSteps={(edited) => navigate({ steps: edited })}
        onWithin={(days) => navigate({ within: String(days) })}
      />
    </>
  );
  return (
    <ReportPage
      title="Funnel"
      scope={scope}
      without={['event', 'period']}
      options={options}
      objection={objection}
    >
      <Funnel query={{ ...scope.query, steps, within }} />
    </ReportPage>
  );
}

function Funnel({ query }: { query: FunnelQuery }): JSX.Element {
  const { steps, within, to } = query;
  const note =
    `Users enter on their first day of ${named(steps[0]!)} in ${formatSpan(query)}, and have ` +
    `${counted(within, 'day')}, that one included, for the other steps. Order within a day is not known` +
    (new Set(steps).size < steps.length ? ', so a repeated event must come on a later day.' : '.');
  const csv = (): Promise<Response> => api.reportFunnel({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportFunnel)}>
      {(report) => {
        const { whole, groups } = audiencesOf<Steps>(report, query);
        return (
          <>
            <Panel
              title="Conversion"
              note={note}
              actions={<CsvButton subject={`funnel ${steps.join(' ')}`} query={query} ask={csv} />}
            >
              <Unfinished>
                {report.partial &&
                  `Not final: the last users to enter have until ${formatDay(shift(to, within - 1))}, so some who dropped off may yet go on.`}
              </Unfinished>
              <FunnelSteps audience={whole} query={query} />
            </Panel>
            {groups.length > 0 && (
              <Panel title={`By ${query.by!}`} note="Each share is of the group’s own entrants.">
                <FunnelGroups groups={groups} query={query} />
              </Panel>
            )}
          </>
        );
      }}
    </Answered>
  );
}
