import type { JSX } from 'preact';
import type { Input, Schemas } from '../../../../client';
import { Link } from '../../address/link';
import { Table } from '../../parts/table';
import type { Audience } from '../../reports/audiences';
import type { Query } from '../../reports/scope';
import { spanOf } from '../../text/days';
import { capitalized, counted, formatCount, formatPeriod, formatShare, formatSpan } from '../../text/format';
import type { Division } from '../../text/periods';
import { named } from '../../text/wording';

export type RetentionQuery = Query &
  Division &
  Required<Pick<Input<'reportRetention'>, 'event' | 'cohort' | 'mode' | 'returnEvent'>>;

export type Cohorts = Pick<Schemas['RetentionReport'], 'cohorts' | 'overall'>;

/** Rates tend to lie close together, and this exponent spreads their shades. */
const CONTRAST = 1.5;

interface Props {
  audience: Audience<Cohorts>;
  query: RetentionQuery;
  /** Where the report's range ends, once widened. */
  lastDay: string;
  /** Even the cells of finished periods can still rise. */
  isGrowing: boolean;
}

export function RetentionTable({ label, ...props }: Props & { label: string }): JSX.Element {
  const { cohorts, overall } = props.audience.lists;
  // The first column is usually 100%, and would leave all the others pale.
  const hottest = cohorts
    .flatMap(({ size, retained }) => (size > 0 ? retained.slice(1).map(({ count }) => count / size) : []))
    .reduce((most, share) => Math.max(most, share), 0.01);
  const distances = overall.map((_, distance) => `${capitalized(props.query.period)} ${distance}`);
  const summary = (
    <tr class="overall">
      <th scope="row">Overall</th>
      <td />
      {overall.map((rate) => (
        <td>{rate === null ? '–' : formatShare(rate)}</td>
      ))}
    </tr>
  );
  return (
    <Table label={label} class="heat" headings={['Cohort', 'Users', ...distances]} summary={summary}>
      {cohorts.map(({ start }, index) => (
        <Row key={start} {...props} index={index} hottest={hottest} />
      ))}
    </Table>
  );
}

function Row({
  audience,
  query,
  lastDay,
  isGrowing,
  index,
  hottest,
}: Props & { index: number; hottest: number }): JSX.Element {
  const { event, returnEvent, period, cohort, mode } = query;
  const [{ cohorts }, { listOf }] = [audience.lists, audience];
  const { size, retained, ...bounds } = cohorts[index]!;
  const members = {
    event,
    where: audience.where,
    ...spanOf(bounds),
    match: cohort === 'new' ? 'first' : undefined,
  } as const;
  const who = `${cohort === 'new' ? 'First did' : 'Did'} ${named(event)}, ${formatSpan(spanOf(bounds))}`;
  return (
    <tr>
      <th scope="row">
        {period === 'month' ? formatPeriod(spanOf(bounds), period) : formatSpan(spanOf(bounds))}
      </th>
      <td class={retained[0]?.partial ? 'size partial' : 'size'}>
        <Link to={listOf(who, members)}>{formatCount(size)}</Link>
      </td>
      {retained.map(({ count, partial }, distance) => {
        const { start, end } = cohorts[index + distance]!;
        const later = { event: returnEvent, from: start, to: mode === 'on' ? end : lastDay };
        const heat = size > 0 ? Math.min(1, count / size / hottest) ** CONTRAST : 0;
        return (
          <td class={partial ? 'cell partial' : 'cell'} style={{ '--heat': String(heat) }}>
            <Link
              to={listOf(`${who}; did ${named(returnEvent)}, ${formatSpan(later)}`, {
                and: [members, later],
              })}
              title={`${formatCount(count)} of ${counted(size, 'user')}${partial || isGrowing ? ' so far' : ''}`}
            >
              {size > 0 ? formatShare(count / size) : '–'} <small>{formatCount(count)}</small>
            </Link>
          </td>
        );
      })}
    </tr>
  );
}
