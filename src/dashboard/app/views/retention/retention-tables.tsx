import type { JSX } from 'preact';
import { Link } from '../../address/link';
import { Swatch } from '../../charts/swatch';
import { Empty } from '../../parts/notices';
import { Table } from '../../parts/table';
import type { Audience, Audiences } from '../../reports/audiences';
import { Count } from '../../reports/goals';
import { type Span, spanOf } from '../../text/days';
import { capitalized, counted, formatCount, formatPeriod, formatShare, formatSpan } from '../../text/format';
import { named, nounOf } from '../../text/wording';
import {
  type Cohorts,
  isGrowing,
  membersOf,
  type RetentionQuery,
  returnDays,
  returnersOf,
} from './retention-query';

type Cohort = Cohorts['cohorts'][number];
type Share = { count: number; size: number };

/** Rates tend to lie close together, and this exponent spreads their shades. */
const CONTRAST = 1.5;

/** A group's cohort of fewer can reach 100% by chance, and would leave every table pale. */
const TELLING_SIZE = 20;

/** What all tables of one report share. */
export interface Frame {
  query: RetentionQuery;
  /** Where the report's range ends, once widened. */
  lastDay: string;
  today: string;
  /** The share that has the strongest shade. */
  hottest: number;
  /** Later columns are left out. */
  mostColumns: number;
}

export function hottestOf({ whole, groups }: Audiences<Cohorts>): number {
  // The first column is usually 100%, and would leave all the others pale.
  const sharesOf = ({ lists }: Audience<Cohorts>, leastSize: number): number[] => [
    ...lists.cohorts
      .filter(({ size }) => size >= leastSize)
      .flatMap(({ size, retained }) => retained.slice(1).map(({ count }) => count / size)),
    ...lists.overallCounts
      .slice(1)
      .filter(({ size }) => size >= leastSize)
      .map(({ count, size }) => count / size),
  ];
  return [...sharesOf(whole, 1), ...groups.flatMap((group) => sharesOf(group, TELLING_SIZE))].reduce(
    (most, share) => Math.max(most, share),
    0.01,
  );
}

/** The cohorts from the first that has anybody. */
export function shownCohorts({ cohorts }: Cohorts): Cohort[] {
  const first = cohorts.findIndex(({ size }) => size > 0);
  return first < 0 ? [] : cohorts.slice(first);
}

/** The days of the cohorts that are in a column's overall rate, which must exist. */
export function summedDays(lists: Cohorts, distance: number): Span {
  const summed = shownCohorts(lists).filter(({ retained }) => retained[distance]?.partial === false);
  return { from: summed[0]!.start, to: summed.at(-1)!.end };
}

/** How many columns have an overall rate. */
export const ratedColumns = ({ overall }: Cohorts): number =>
  overall.findLastIndex((rate) => rate !== null) + 1;

const heatOf = ({ count, size }: Share, { hottest }: Frame): Record<string, string> => ({
  '--heat': String(size > 0 ? Math.min(1, count / size / hottest) ** CONTRAST : 0),
});

const headingsOf = (length: number, { query }: Frame): string[] =>
  Array.from({ length }, (_, distance) => `${capitalized(query.period)} ${distance}`);

function Figures({ count, size }: Share): JSX.Element {
  return (
    <>
      {size > 0 ? formatShare(count / size) : '–'} <small>{formatCount(count)}</small>
    </>
  );
}

interface Props {
  audience: Audience<Cohorts>;
  frame: Frame;
}

export function CohortTable({ label, audience, frame }: Props & { label: string }): JSX.Element {
  const [{ lists }, { period, unit }] = [audience, frame.query];
  const cohorts = shownCohorts(lists);
  if (cohorts.length === 0) return <Empty>No cohort of this range has any {nounOf(unit)}s.</Empty>;

  const columns = Math.min(cohorts[0]!.retained.length, frame.mostColumns);
  const empty = lists.cohorts.slice(0, -cohorts.length);
  const summary = (
    <tr class="overall">
      <th scope="row">Overall</th>
      <td />
      {lists.overall.slice(0, columns).map((rate) => (
        <td>{rate === null ? '–' : formatShare(rate)}</td>
      ))}
    </tr>
  );
  return (
    <>
      {empty.length > 0 && (
        <p class="note">
          Left out: {counted(empty.length, period)} with nobody at the start,{' '}
          {formatSpan({ from: empty[0]!.start, to: empty.at(-1)!.end })}.
        </p>
      )}
      <Table
        label={label}
        class="heat"
        headings={['Cohort', `${capitalized(nounOf(unit))}s`, ...headingsOf(columns, frame)]}
        summary={summary}
      >
        {cohorts.map((cohort) => (
          <CohortRow key={cohort.start} cohort={cohort} audience={audience} frame={frame} />
        ))}
      </Table>
    </>
  );
}

function CohortRow({ cohort, audience, frame }: Props & { cohort: Cohort }): JSX.Element {
  const [{ size, retained, start }, { listOf }, { query, lastDay, today }] = [cohort, audience, frame];
  const { returnEvent, period, unit } = query;
  const span = spanOf(cohort);
  const { who, members } = membersOf(query, audience, span);
  const grows = isGrowing(query, start, lastDay, today);
  return (
    <tr>
      <th scope="row">{period === 'month' ? formatPeriod(span, period) : formatSpan(span)}</th>
      <td class={retained[0]?.partial ? 'size partial' : 'size'}>
        <Link to={listOf(who, members)}>{formatCount(size)}</Link>
      </td>
      {retained.slice(0, frame.mostColumns).map(({ count, partial }, distance) => {
        const later = { event: returnEvent, ...returnDays(query, start, distance, lastDay) };
        return (
          <td class={partial ? 'cell partial' : 'cell'} style={heatOf({ count, size }, frame)}>
            <Link
              to={listOf(`${who}; did ${named(returnEvent)}, ${formatSpan(later)}`, {
                and: [members, later],
              })}
              title={`${formatCount(count)} of ${counted(size, nounOf(unit))}${partial || grows ? ' so far' : ''}`}
            >
              <Figures count={count} size={size} />
            </Link>
          </td>
        );
      })}
    </tr>
  );
}

/** The sums of all cohorts, for everybody and for each group. */
export function OverallTable({
  audiences,
  frame,
}: {
  audiences: Audiences<Cohorts>;
  frame: Frame;
}): JSX.Element {
  const { whole, groups } = audiences;
  const columns = Math.min(ratedColumns(whole.lists), frame.mostColumns);
  return (
    <Table label="Overall counts" class="heat sums" headings={['Returned', ...headingsOf(columns, frame)]}>
      {[whole, ...groups].map((audience) => (
        <Sums key={audience.name} audience={audience} frame={frame} columns={columns} />
      ))}
    </Table>
  );
}

function Sums({ audience, frame, columns }: Props & { columns: number }): JSX.Element {
  const [{ lists, listOf, name, marker }, { query, lastDay }] = [audience, frame];
  const { cohort, returnEvent, period, mode } = query;
  const sums = lists.overallCounts.slice(0, columns).map((sum, distance) => {
    // Somebody can be in several cohorts of active users, so their sums are no lists.
    if (cohort === 'active' || sum.size === 0) return { ...sum, ofSize: undefined, ofCount: undefined };
    const { who, members } = membersOf(query, audience, summedDays(lists, distance));
    const did = `did ${named(returnEvent)} in their ${period} ${distance}${mode === 'on' ? '' : ' or after'}`;
    const returners = returnersOf(query, members, distance, lastDay);
    return { ...sum, ofSize: listOf(who, members), ofCount: listOf(`${who}; ${did}`, returners) };
  });
  return (
    <>
      <tr>
        <th scope="row">{marker ? <Swatch {...audience} /> : name}</th>
        {sums.map(({ count, size, ofCount }) => (
          <td class="sum" style={heatOf({ count, size }, frame)}>
            {ofCount ? (
              <Link to={ofCount}>
                <Figures count={count} size={size} />
              </Link>
            ) : (
              <span>
                <Figures count={count} size={size} />
              </span>
            )}
          </td>
        ))}
      </tr>
      <tr class="sizes">
        <th scope="row">out of</th>
        {sums.map(({ size, ofSize }) => (
          <td>
            <Count value={size} list={ofSize} />
          </td>
        ))}
      </tr>
    </>
  );
}
