import type { JSX } from 'preact';
import { navigate, useAddress } from '../../address/address';
import { Link } from '../../address/link';
import { formatDifference } from '../../charts/estimates';
import type { Objection } from '../../controls/objections';
import { Picker } from '../../controls/picker';
import { Answered } from '../../parts/answered';
import { Empty, Unfinished } from '../../parts/notices';
import { Panel } from '../../parts/panel';
import { CsvButton } from '../../reports/csv-button';
import { firstDayOf } from '../../reports/first-day';
import { GoalEditor, goalObjection, goalWords } from '../../reports/goals';
import { ReportPage } from '../../reports/report-page';
import type { Summarize } from '../../reports/summary';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { capitalized, formatDay, formatShare, formatSpan } from '../../text/format';
import { named, nounOf } from '../../text/wording';
import { differenceOf, Differences, type Props, Rates } from './arm-tables';
import { type Arms, type ExperimentQuery, findArms, MOST_ARMS, readExperiment } from './experiment-query';
import { verdictOf } from './verdict';

const MOST_PINNED_ARMS = 5;

const whatIsNeeded = (traits: string[]): string =>
  traits.length > 0
    ? 'Under “Arms”, choose the trait that holds each user’s arm.'
    : 'An experiment compares the values of a trait, and there is none yet. Give each user their arm as a trait, such as variant: control or new.';

export function ExperimentView(): JSX.Element {
  const [address, service] = [useAddress(), useService()];
  const { scope, query } = readExperiment(address, service);
  const found = useAnswer({ arms: address.arms, traits: service.traits }, ({ arms, traits }, options) =>
    findArms(arms, traits, options),
  );
  const { trait = address.arms, values = [] } = found.reply ?? {};
  const { control = found.reply?.control } = address;
  const arms = { trait, values, control };

  const objection = armsObjection(arms, query.filter !== undefined) ?? goalObjection(query);
  const { goal, goalFrom, goalTo } = query;
  const options = (
    <>
      <ArmsEditor {...arms} objection={objection} />
      <span>by how many did</span>
      <GoalEditor value={query} objection={objection} onChange={navigate} />
    </>
  );
  return (
    <ReportPage
      title="Experiment"
      scope={scope}
      setup={{ arms: trait, control, goal, goalFrom: String(goalFrom), goalTo: String(goalTo) }}
      options={options}
      objection={objection}
    >
      <Answered answer={found}>
        {() =>
          trait === undefined ? (
            <Empty>{whatIsNeeded(service.traits)}</Empty>
          ) : (
            <Experiment query={{ ...query, by: trait, control }} />
          )
        }
      </Answered>
    </ReportPage>
  );
}

/** A filter may leave few enough values, which only the report can tell. */
function armsObjection({ trait, values }: Arms, isFiltered: boolean): Objection | undefined {
  if (values.length <= MOST_ARMS || isFiltered) return undefined;
  const text = `“${trait!}” has more than ${MOST_ARMS} values. Choose the trait that holds each user’s arm, or pick some of its values with a filter.`;
  return { field: 'Arms', text };
}

function ArmsEditor({ trait, values, control, objection }: Arms & { objection?: Objection }): JSX.Element {
  const { traits } = useService();
  const optionsOf = (names: string[], chosen: string | undefined, open: string): [string, string][] => [
    ...(chosen === undefined ? [['', open] as [string, string]] : []),
    ...names.map((name): [string, string] => [name, name]),
  ];
  return (
    <>
      <span class="term">
        Arms
        <Picker
          label="Arms"
          value={trait ?? ''}
          options={optionsOf(traits, trait, 'Choose a trait')}
          objection={objection}
          onChange={(name) => navigate({ arms: name, control: undefined })}
        />
      </span>
      <span class="term">
        compared with
        <Picker
          label="Control"
          value={control ?? ''}
          options={optionsOf(values, control, 'the control')}
          onChange={(value) => navigate({ arms: trait, control: value })}
        />
      </span>
    </>
  );
}

function Experiment({ query }: { query: ExperimentQuery }): JSX.Element {
  const csv = (): Promise<Response> => api.reportExperiment({ ...query, format: 'csv' });
  return (
    <Answered answer={useAnswer(query, api.reportExperiment)}>
      {(report) => (
        <>
          <Panel
            title="What is known"
            actions={
              <CsvButton subject={`experiment ${query.event} ${query.goal}`} query={query} ask={csv} />
            }
          >
            <p class="verdict">{verdictOf(report, query)}</p>
            <Entry report={report} query={query} />
            <Unfinished>
              {report.partial &&
                report.arms.length > 0 &&
                'Not final: set the last day in advance, and decide then. Stopping at the first win makes false wins common.'}
            </Unfinished>
          </Panel>
          {report.arms.length > 0 && (
            <Panel
              title="Rates"
              note={`The share that did ${goalWords(query)}. Until their day ${query.goalTo} has ended, ${nounOf(query.unit)}s are pending, and in no rate.`}
            >
              <Rates report={report} query={query} />
            </Panel>
          )}
          {report.arms.some(differenceOf) && (
            <Panel
              title={`Difference from “${report.arms[0]!.value}”`}
              note={differenceNote(report.arms.length)}
            >
              <Differences report={report} query={query} />
            </Panel>
          )}
        </>
      )}
    </Answered>
  );
}

function differenceNote(arms: number): string {
  const stricter = arms > 2 ? ' With several arms, a p-value must lie further under 0.05 to count.' : '';
  return `The dashed line is no difference. An arm is the cause only if arms were given at random.${stricter}`;
}

/** The days of entry. The range is shared with other reports, so it may well begin later than the test. */
function Entry({ report, query: { event, unit } }: Props): JSX.Element {
  const service = useService();
  const firstDay = firstDayOf(event, service) ?? report.from;
  return (
    <p class="note">
      {capitalized(nounOf(unit))}s enter on their first day of {named(event)} in{' '}
      <strong>{formatSpan(report)}</strong>, which is their day 0.{' '}
      {firstDay < report.from ? (
        <>
          If the test began earlier, this range cuts off its first entrants.{' '}
          <Link to={{ from: firstDay }}>Begin on {formatDay(firstDay)}</Link>
        </>
      ) : (
        service.firstKeptDay &&
        `If the test began before ${formatDay(service.firstKeptDay)}, its first entrants are no longer kept.`
      )}
    </p>
  );
}

export const summarizeExperiment: Summarize = async (address, service, options) => {
  const { trait, control } = await findArms(address.arms, service.traits, options);
  if (trait === undefined) return { value: '–', note: whatIsNeeded(service.traits) };
  const query = { ...readExperiment(address, service).query, by: trait, control: address.control ?? control };
  const report = await api.reportExperiment(query, options);
  const { arms, warnings } = report;
  const [best] = arms.filter(differenceOf).toSorted((a, b) => b.rate! - a.rate!);
  const entrants = `${nounOf(query.unit)}s who entered ${formatSpan(report)}`;
  return {
    value: best ? formatDifference(differenceOf(best)!.value) : '–',
    note: `${best ? `“${best.value}” against “${arms[0]!.value}”, in` : 'Goal:'} ${goalWords(query)}, of ${entrants}`,
    remark: verdictOf(report, query),
    rows: arms
      .slice(0, MOST_PINNED_ARMS)
      .map(({ value, rate }) => [value, rate === null ? '–' : formatShare(rate)]),
    warnings,
  };
};
