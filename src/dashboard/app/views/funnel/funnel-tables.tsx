import type { JSX } from 'preact';
import type { Schemas, Segment } from '../../../../client';
import { Link } from '../../address/link';
import { Table } from '../../parts/table';
import type { Audience } from '../../reports/audiences';
import { capitalized, counted, formatCount, formatShare, formatSpan } from '../../text/format';
import { named, nounOf } from '../../text/wording';
import { type FunnelQuery, funnelSegment, stepName } from './funnel-query';

export type Steps = Pick<Schemas['FunnelReport'], 'steps' | 'daysToConvert'>;

interface StepProps {
  audience: Audience<Steps>;
  query: FunnelQuery;
  index: number;
}

const shareOf = (part: number, whole: number): string => (whole > 0 ? formatShare(part / whole) : '–');

export function FunnelSteps({ audience, query }: Omit<StepProps, 'index'>): JSX.Element {
  const { steps } = audience.lists;
  const entrants = steps[0]!.count;
  return (
    <Table
      label="Funnel"
      class="numbers funnel"
      headings={[
        'Step',
        '',
        `${capitalized(nounOf(query.unit))}s`,
        'Of entrants',
        'Of the step before',
        'Dropped off',
      ]}
    >
      {steps.map(({ event, count }, index) => (
        <tr key={index}>
          <th scope="row">{stepName(event, index)}</th>
          <td class="bar" style={{ '--share': String(entrants > 0 ? count / entrants : 0) }} />
          <td>
            <Reached audience={audience} query={query} index={index} />
          </td>
          <td>{shareOf(count, entrants)}</td>
          <td>{index > 0 && shareOf(count, steps[index - 1]!.count)}</td>
          <td>{index > 0 && <DroppedOff audience={audience} query={query} index={index} />}</td>
        </tr>
      ))}
    </Table>
  );
}

export function FunnelGroups({
  groups,
  query,
}: {
  groups: Audience<Steps>[];
  query: FunnelQuery;
}): JSX.Element {
  const headings = query.steps.flatMap((event, index) => [
    ...(index > 0 ? ['Dropped off'] : []),
    stepName(event, index),
  ]);
  return (
    <Table label="Funnel by group" headings={['Group', ...headings]}>
      {groups.map((audience) => (
        <tr key={audience.name}>
          <th scope="row">{audience.name}</th>
          {audience.lists.steps.map(({ count }, index, [first]) => (
            <>
              {index > 0 && (
                <td>
                  <DroppedOff audience={audience} query={query} index={index} />
                </td>
              )}
              <td>
                <Reached audience={audience} query={query} index={index} />
                {index > 0 && <span class="share">{shareOf(count, first!.count)}</span>}
              </td>
            </>
          ))}
        </tr>
      ))}
    </Table>
  );
}

const segmentAt = ({ audience, query }: StepProps, index: number): Segment =>
  funnelSegment({ ...query, steps: query.steps.slice(0, index + 1) }, audience.where);

function titleOf(what: string, query: FunnelQuery): string {
  const attempt = query.attempts === 'any' ? ' of any attempt' : '';
  return `${what} within ${counted(query.within, 'day')}${attempt}, having entered ${formatSpan(query)}`;
}

const pathTo = ({ steps }: FunnelQuery, index: number): string =>
  steps
    .slice(0, index + 1)
    .map(named)
    .join(' → ');

function Reached(props: StepProps): JSX.Element {
  const {
    audience: { lists, listOf },
    query,
    index,
  } = props;
  const did = `Did ${pathTo(query, index)}`;
  const title = index === 0 ? `${did}, ${formatSpan(query)}` : titleOf(did, query);
  return <Link to={listOf(title, segmentAt(props, index))}>{formatCount(lists.steps[index]!.count)}</Link>;
}

/** Those who reached the step before, and not this one. */
function DroppedOff(props: StepProps): JSX.Element {
  const {
    audience: { lists, listOf },
    query,
    index,
  } = props;
  const title = titleOf(`Did ${pathTo(query, index - 1)} but not ${named(query.steps[index]!)}`, query);
  const list = listOf(title, { and: [segmentAt(props, index - 1), { not: segmentAt(props, index) }] });
  return <Link to={list}>{formatCount(lists.steps[index - 1]!.count - lists.steps[index]!.count)}</Link>;
}
