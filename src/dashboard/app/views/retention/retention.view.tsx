import type { JSX } from 'preact';
import { navigate, useAddress } from '../../address/address';
import { Select } from '../../controls/choices';
import { LIMITS } from '../../controls/objections';
import { EventPicker } from '../../controls/picker';
import { ReportPage } from '../../reports/report-page';
import { scopeOf } from '../../reports/scope';
import { useService } from '../../service/service-context';
import { named } from '../../text/wording';
import { Retention } from './retention-report';
import type { RetentionQuery } from './retention-table';

export function RetentionView(): JSX.Element {
  const scope = scopeOf(useAddress(), useService(), { period: 'week', mostPeriods: LIMITS.cohorts });
  const { event } = scope;
  const { cohort = 'new', mode = 'on', returnEvent = event } = useAddress();
  const query = { ...scope.query, ...scope.division, event, cohort, mode, returnEvent };
  return (
    <ReportPage title="Retention" scope={scope} options={<Options {...query} />}>
      <Retention query={query} />
    </ReportPage>
  );
}

function Options({ event, period, cohort, mode, returnEvent }: RetentionQuery): JSX.Element {
  return (
    <>
      Of users who did {named(event)}
      <Select
        label="Cohort"
        value={cohort}
        options={[
          ['new', 'for the first time'],
          ['active', 'at all'],
        ]}
        onChange={(value) => navigate({ cohort: value })}
      />
      <span>how many did</span>
      <EventPicker
        label="Return event"
        value={returnEvent}
        onChange={(name) => navigate({ returnEvent: name === event ? undefined : name })}
      />
      <Select
        label="Mode"
        value={mode}
        options={[
          ['on', `in each later ${period}`],
          ['onOrAfter', `in that ${period} or after`],
        ]}
        onChange={(value) => navigate({ mode: value })}
      />
    </>
  );
}
