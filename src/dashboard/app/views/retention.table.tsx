import type { JSX } from 'preact';
import type { Input, Schemas } from '../../../client';
import { spanOf } from '../data/days';
import { capitalized, counted, formatCount, formatPeriod, formatShare, formatSpan } from '../data/format';
import { cohortSegment } from '../data/report.segments';
import type { Scope } from '../data/scope.hook';
import { listOf } from '../lists/user.source';
import { Link } from '../parts/link';

export type RetentionQuery = Scope &
  Required<Pick<Input<'reportRetention'>, 'cohort' | 'mode' | 'returnEvent'>>;

/** Rates tend to lie close together, and this exponent spreads their shades. */
const CONTRAST = 1.5;

interface Props {
  report: Schemas['RetentionReport'];
  query: RetentionQuery;
}

export function RetentionTable({ report, query }: Props): JSX.Element {
  // The first column is usually 100%, and would leave all the others pale.
  const hottest = report.cohorts
    .flatMap(({ size, retained }) => (size > 0 ? retained.slice(1).map(({ count }) => count / size) : []))
    .reduce((most, share) => Math.max(most, share), 0.01);
  return (
    <div class="scroller">
      <table class="heat" aria-label="Retention by cohort">
        <thead>
          <tr>
            <th scope="col">Cohort</th>
            <th scope="col">Users</th>
            {report.overall.map((_, distance) => (
              <th scope="col">
                {capitalized(query.period)} {distance}
              </th>
            ))}
          </tr>
          <tr class="overall">
            <th scope="row">Overall</th>
            <td />
            {report.overall.map((rate) => (
              <td>{rate === null ? '–' : formatShare(rate)}</td>
            ))}
          </tr>
        </thead>
        <tbody>
          {report.cohorts.map(({ start }, index) => (
            <Row key={start} report={report} query={query} index={index} hottest={hottest} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ report, query, index, hottest }: Props & { index: number; hottest: number }): JSX.Element {
  const { event, returnEvent, period, cohort, mode } = query;
  const { size, retained, ...bounds } = report.cohorts[index]!;
  const members = cohortSegment({ event, ...spanOf(bounds) }, cohort);
  const who = `${cohort === 'new' ? 'First did' : 'Did'} “${event}”, ${formatSpan(spanOf(bounds))}`;
  return (
    <tr>
      <th scope="row">
        {period === 'month' ? formatPeriod(spanOf(bounds), period) : formatSpan(spanOf(bounds))}
      </th>
      <td class={retained[0]?.partial ? 'size partial' : 'size'}>
        <Link to={listOf(who, members)}>{formatCount(size)}</Link>
      </td>
      {retained.map(({ count, partial }, distance) => {
        const { start, end } = report.cohorts[index + distance]!;
        const later = { event: returnEvent, from: start, to: mode === 'on' ? end : report.to };
        const heat = size > 0 ? Math.min(1, count / size / hottest) ** CONTRAST : 0;
        return (
          <td class={partial ? 'cell partial' : 'cell'} style={{ '--heat': String(heat) }}>
            <Link
              to={listOf(`${who}; did “${returnEvent}”, ${formatSpan(later)}`, { and: [members, later] })}
              title={`${formatCount(count)} of ${counted(size, 'user')}${partial ? ' so far' : ''}`}
            >
              {size > 0 ? formatShare(count / size) : '–'} <small>{formatCount(count)}</small>
            </Link>
          </td>
        );
      })}
    </tr>
  );
}
