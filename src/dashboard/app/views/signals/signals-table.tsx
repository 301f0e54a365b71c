import type { JSX } from 'preact';
import type { Schemas, Segment } from '../../../../client';
import type { Address } from '../../address/parameters';
import { axisOf, type Estimate, EstimateCell } from '../../charts/estimates';
import { Table } from '../../parts/table';
import { listsWithin } from '../../reports/audiences';
import { Count, type Counted, dayWords, entrantsOf, type GoalQuery } from '../../reports/goals';
import { formatShare } from '../../text/format';
import { named } from '../../text/wording';

type Signal = Schemas['Signal'];

export type SignalsQuery = GoalQuery & { earlyDays: number };

export interface Props {
  report: Schemas['SignalsReport'];
  query: SignalsQuery;
}

const estimateOf = ({ difference, interval }: Signal): Estimate => ({ value: difference, interval });

export const couldBeChance = ({ interval: [low, high] }: Signal): boolean => low! <= 0 && high! >= 0;

function colorOf(signal: Signal): string {
  if (couldBeChance(signal)) return 'group-rest';
  return signal.difference > 0 ? 'good' : 'bad';
}

export function SignalsTable({ report, query }: Props): JSX.Element {
  const axis = axisOf(report.signals.map(estimateOf), 0);
  return (
    <Table
      label="Signals"
      class="numbers estimates"
      headings={[
        'Event',
        'Difference, and its 95% interval',
        'Did it',
        'Of them, stayed',
        'Did not',
        'Of them, stayed',
      ]}
    >
      {report.signals.map((signal) => (
        <tr key={signal.event}>
          <th scope="row">{signal.event}</th>
          <EstimateCell isDifference estimate={estimateOf(signal)} axis={axis} color={colorOf(signal)} />
          <Side report={report} query={query} signal={signal} side="with" />
          <Side report={report} query={query} signal={signal} side="without" />
        </tr>
      ))}
    </Table>
  );
}

/** Those who did an event early, or those who did not, and how many of them stayed. */
function Side({
  report,
  query,
  signal,
  side,
}: Props & { signal: Signal; side: 'with' | 'without' }): JSX.Element {
  const { entry, users, converted } = entrantsOf(query, report, 'first').finished!;
  const lastDay = query.earlyDays - 1;
  const didEarly: Segment = { after: entry, did: signal.event, days: [0, lastDay] };
  const words = `${side === 'with' ? 'did' : 'did not do'} ${named(signal.event)} ${dayWords(0, lastDay)}`;
  const listOf = ({ title, segment }: Counted): Address =>
    listsWithin(query)(`${title}; ${words}`, {
      and: [segment, side === 'with' ? didEarly : { not: didEarly }],
    });
  return (
    <>
      <td>
        <Count value={signal[side].users} list={listOf(users)} />
      </td>
      <td>
        <Count value={signal[side].converted} list={listOf(converted)} />
        <span class="share">{formatShare(signal[side].rate)}</span>
      </td>
    </>
  );
}
