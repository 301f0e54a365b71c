import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { amend, useAddress } from '../../address/address';
import { Chart } from '../../charts/chart';
import type { Plot } from '../../charts/plot';
import { Select } from '../../controls/choices';
import { Answered } from '../../parts/answered';
import { Empty, Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { type Audience, type Audiences, audiencesOf, seriesOf } from '../../reports/audiences';
import { CsvButton } from '../../reports/csv-button';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { capitalized, counted, formatDay } from '../../text/format';
import { coveredNote, nounOf } from '../../text/wording';
import { type Cohorts, isGrowing, type RetentionQuery } from './retention-query';
import {
  CohortTable,
  type Frame,
  hottestOf,
  OverallTable,
  ratedColumns,
  shownCohorts,
} from './retention-tables';

type Report = Schemas['RetentionReport'];

/** A browser draws about so many cells promptly. What lies beyond them is shown on request. */
const PROMPT_CELLS = 2_000;

/** Days 0 to 30. */
const FIRST_COLUMNS = 31;

/** Names the later columns among the address's open tables. */
const ALL_COLUMNS = 'All columns';

export function Retention({ query }: { query: RetentionQuery }): JSX.Element {
  return (
    <Answered answer={useAnswer(query, api.reportRetention)}>
      {(report) =>
        report.cohorts.length > 0 ? (
          <Panels report={report} query={query} />
        ) : (
          <Empty>This range has not begun yet.</Empty>
        )
      }
    </Answered>
  );
}

const cellsOf = ({ lists }: Audience<Cohorts>): number =>
  shownCohorts(lists).reduce((sum, { retained }) => sum + retained.length, 0);

function Panels({ report, query }: { report: Report; query: RetentionQuery }): JSX.Element {
  const { event, period, periods, cohort, unit } = query;
  const [service, { table: open = [] }] = [useService(), useAddress()];
  const { today } = service;
  const audiences = audiencesOf<Cohorts>(report, query, service);
  const { whole, groups } = audiences;

  const columns = shownCohorts(report)[0]?.retained.length ?? 0;
  const isLong = columns > FIRST_COLUMNS && cellsOf(whole) > PROMPT_CELLS;
  const isCut = isLong && !open.includes(ALL_COLUMNS);
  const mostColumns = isCut ? FIRST_COLUMNS : columns;
  const frame: Frame = { query, lastDay: report.to, today, hottest: hottestOf(audiences), mostColumns };

  const grows = isGrowing(query, report.to, report.to, today);
  const repeats = cohort === 'active' ? ` Each ${nounOf(unit)} counts once in each of their cohorts.` : '';
  const csv = (): Promise<Response> => api.reportRetention({ ...query, format: 'csv' });
  return (
    <>
      <Panel
        title="Cohorts"
        note={`Click a cell to list its ${nounOf(unit)}s. Striped cells are still under way. ${coveredNote(report, query)} ${returnsNote(report, query)}`}
        actions={
          <>
            {isLong && (
              <button
                class="quiet"
                aria-expanded={!isCut}
                onClick={() =>
                  amend({
                    table: isCut ? [...open, ALL_COLUMNS] : open.filter((name) => name !== ALL_COLUMNS),
                  })
                }
              >
                {isCut ? `Show up to ${period} ${columns - 1}` : `End at ${period} ${FIRST_COLUMNS - 1}`}
              </button>
            )}
            <CsvButton subject={`retention ${event} ${period}s`} query={query} ask={csv} />
          </>
        }
      >
        <Unfinished>
          {grows &&
            `Not final: a return today, ${formatDay(today)}, can still raise any cell${periods ? ' of a cohort that is still followed' : ''}.`}
        </Unfinished>
        <CohortTable label="Retention by cohort" audience={whole} frame={frame} />
      </Panel>
      <Panel
        title="Overall retention"
        note={`All cohorts together${isCut ? ` up to ${period} ${mostColumns - 1}` : ''}, without the striped cells.${repeats}`}
      >
        {ratedColumns(report) > 0 ? (
          <>
            <Chart plot={plotOf(audiences, query, grows, mostColumns)} />
            <OverallTable audiences={audiences} frame={frame} />
          </>
        ) : (
          <Empty>
            No cohort of a finished {period} has any {nounOf(unit)}s.
          </Empty>
        )}
      </Panel>
      <Groups groups={groups} frame={frame} />
    </>
  );
}

function returnsNote({ to }: Report, { mode, period, periods, where, byProperty }: RetentionQuery): string {
  const end = periods === undefined ? formatDay(to) : `each cohort’s ${period} ${periods}`;
  const property = byProperty ?? Object.keys(where ?? {})[0];
  return [
    mode === 'onOrAfter' && `“Or after” counts returns up to ${end}.`,
    property && `A return counts whatever its ${property}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** The cohorts of each group or, where all together are too many, of the one that is chosen. */
function Groups({ groups, frame }: { groups: Audience<Cohorts>[]; frame: Frame }): JSX.Element {
  const { table: open = [] } = useAddress();
  const tableOf = (group: Audience<Cohorts>): JSX.Element => (
    <CohortTable label={`Retention by cohort, ${group.name}`} audience={group} frame={frame} />
  );
  if (groups.reduce((sum, group) => sum + cellsOf(group), 0) <= PROMPT_CELLS) {
    return (
      <>
        {groups.map((group) => (
          <Panel key={group.name} title={group.name}>
            {tableOf(group)}
          </Panel>
        ))}
      </>
    );
  }

  const names = groups.map(({ name }) => name);
  const chosen = groups.find(({ name }) => open.includes(name));
  const others = open.filter((name) => !names.includes(name));
  const picker = (
    <Select
      label="Group"
      value={chosen?.name ?? ''}
      options={[['', 'Choose a group'], ...names.map((name) => [name, name] as const)]}
      onChange={(name) => amend({ table: name ? [...others, name] : others })}
    />
  );
  return (
    <Panel
      title="Cohorts of one group"
      note="All groups together have too many cells to show at once."
      actions={picker}
    >
      {chosen && tableOf(chosen)}
    </Panel>
  );
}

export function plotOf(
  audiences: Audiences<Cohorts>,
  { period }: RetentionQuery,
  isPartial: boolean,
  mostColumns = FIRST_COLUMNS,
): Plot {
  const length = Math.min(ratedColumns(audiences.whole.lists), mostColumns);
  return {
    kind: 'line',
    title: 'Overall retention',
    axis: 'After',
    isShare: true,
    columns: Array.from({ length }, (_, distance) => ({
      tick: `${capitalized(period)} ${distance}`,
      title: counted(distance, period),
      isPartial,
    })),
    ...seriesOf(audiences, 'Retained', ({ lists }) =>
      lists.overall.slice(0, length).map((value) => ({ value })),
    ),
  };
}
