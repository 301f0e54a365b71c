import type { JSX } from 'preact';
import type { Schemas } from '../../../client';
import { Chart } from '../charts/chart';
import type { Plot } from '../charts/plot';
import { choiceOf, navigate, useAddress } from '../data/address';
import { useAnswer } from '../data/answer.hook';
import { api } from '../data/api';
import type { Period } from '../data/days';
import { capitalized, counted } from '../data/format';
import { useScope } from '../data/scope.hook';
import { Answered, Empty } from '../parts/answered';
import { EventSelect, Select } from '../parts/controls';
import { Filters } from '../parts/filters';
import { Heading } from '../parts/heading';
import { Panel } from '../parts/panel';
import { type RetentionQuery, RetentionTable } from './retention.table';

const MAX_COHORTS = 120;

export function RetentionView(): JSX.Element {
  const [address, scope] = [useAddress(), useScope('week')];
  const query: RetentionQuery = {
    ...scope,
    cohort: choiceOf(address, 'cohort', ['new', 'active']) ?? 'new',
    mode: choiceOf(address, 'mode', ['on', 'onOrAfter']) ?? 'on',
    returnEvent: address.returnEvent ?? scope.event,
  };
  return (
    <>
      <Heading title="Retention">
        <Filters {...scope} mostDays={MAX_COHORTS} />
      </Heading>
      <Options {...query} />
      <Answered answer={useAnswer(query, (asked, options) => api.reportRetention(asked, options))}>
        {(report, asked) => (
          <>
            <Panel title="Cohorts" note="Click a cell to list its users. Striped cells are still under way.">
              {report.cohorts.length > 0 ? (
                <RetentionTable report={report} query={asked} />
              ) : (
                <Empty>This range has not begun yet.</Empty>
              )}
            </Panel>
            <Panel
              title="Overall retention"
              note={`All cohorts together, over finished ${asked.period}s only.`}
            >
              {report.overall.some((rate) => rate !== null) ? (
                <Chart plot={plotOf(report, asked.period)} />
              ) : (
                <Empty>No cohort of a finished {asked.period} has any users.</Empty>
              )}
            </Panel>
          </>
        )}
      </Answered>
    </>
  );
}

function Options({ event, period, cohort, mode, returnEvent }: RetentionQuery): JSX.Element {
  return (
    <div class="sentence">
      Of users who did “{event}”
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
      <EventSelect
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
    </div>
  );
}

function plotOf({ overall }: Schemas['RetentionReport'], period: Period): Plot {
  const rates = overall.slice(0, overall.findLastIndex((rate) => rate !== null) + 1);
  return {
    kind: 'line',
    title: 'Overall retention',
    axis: 'After',
    isShare: true,
    columns: rates.map((_, distance) => ({
      tick: `${capitalized(period)} ${distance}`,
      title: counted(distance, period),
      isPartial: false,
    })),
    series: [{ name: 'Retained', color: 'accent', points: rates.map((value) => ({ value })) }],
  };
}
