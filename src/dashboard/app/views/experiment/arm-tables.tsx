import type { JSX } from 'preact';
import type { Schemas } from '../../../../client';
import { axisOf, type Estimate, EstimateCell } from '../../charts/estimates';
import { looksOf } from '../../charts/looks';
import { Swatch } from '../../charts/swatch';
import { Table } from '../../parts/table';
import { listsWithin } from '../../reports/audiences';
import { Count, entrantsOf, listFor } from '../../reports/goals';
import type { ExperimentQuery } from './experiment-query';
import { type Result, resultOf } from './verdict';

type Arm = Schemas['Arm'];

export interface Props {
  report: Schemas['ExperimentReport'];
  query: ExperimentQuery;
}

const RESULTS: Record<Result, JSX.Element> = {
  better: <span class="change good">Better</span>,
  worse: <span class="change bad">Worse</span>,
  unclear: <>Could be chance</>,
  tooFew: <>Too few to tell</>,
};

const rateOf = ({ rate, interval }: Arm): Estimate | undefined =>
  interval ? { value: rate!, interval } : undefined;

export const differenceOf = ({ versusControl }: Arm): Estimate | undefined =>
  versusControl?.interval
    ? { value: versusControl.difference!, interval: versusControl.interval }
    : undefined;

function formatPValue(pValue: number | null): string {
  if (pValue === null) return '–';
  // With fewer digits, 0.0496 would read as 0.05.
  return pValue < 0.0001 ? '<0.0001' : pValue.toFixed(4);
}

export function Rates({ report, query }: Props): JSX.Element {
  const { arms } = report;
  const [looks, axis] = [looksOf(query.by, arms), axisOf(arms.map(rateOf), arms[0]!.rate ?? undefined)];
  const { pending, finished } = entrantsOf(query, report);
  return (
    <Table
      label="Rates"
      class="numbers estimates"
      headings={['Arm', 'Rate, and its 95% interval', 'Converted', 'Finished', 'Pending']}
    >
      {arms.map((arm, index) => {
        const members = { trait: query.by, in: [arm.value] };
        const listOf = listsWithin(query, { name: `${query.by}: ${arm.value}`, members });
        return (
          <tr key={arm.value}>
            <th scope="row">
              <Swatch name={arm.value} color={looks[index]!.color} />
            </th>
            <EstimateCell estimate={rateOf(arm)} axis={axis} color={looks[index]!.color} />
            <td>
              <Count value={arm.converted} list={listFor(listOf, finished?.converted)} />
            </td>
            <td>
              <Count value={arm.users} list={listFor(listOf, finished?.users)} />
            </td>
            <td>
              <Count value={arm.pending} list={listFor(listOf, pending)} />
            </td>
          </tr>
        );
      })}
    </Table>
  );
}

export function Differences({ report: { arms }, query }: Props): JSX.Element {
  const [others, looks] = [arms.slice(1), looksOf(query.by, arms).slice(1)];
  const axis = axisOf(others.map(differenceOf), 0);
  return (
    <Table
      label="Differences"
      class="numbers estimates"
      headings={['Arm', 'Difference, and its 95% interval', 'Result', 'p-value']}
    >
      {others.map((arm, index) => (
        <tr key={arm.value}>
          <th scope="row">
            <Swatch name={arm.value} color={looks[index]!.color} />
          </th>
          <EstimateCell isDifference estimate={differenceOf(arm)} axis={axis} color={looks[index]!.color} />
          <td>{RESULTS[resultOf(arm)]}</td>
          <td>{formatPValue(arm.versusControl!.pValue)}</td>
        </tr>
      ))}
    </Table>
  );
}
