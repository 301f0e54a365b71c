import type { JSX } from 'preact';
import { formatShare } from '../text/format';

/** A rate, or the difference between two, with its 95% interval. */
export interface Estimate {
  value: number;
  interval: number[];
}

/** The axis that the estimates of one column share. */
export interface Axis {
  least: number;
  most: number;
  /** What they are all compared with. A line marks it. */
  mark?: number;
}

export function axisOf(estimates: (Estimate | undefined)[], mark?: number): Axis {
  const ends = [...estimates.flatMap((estimate) => estimate?.interval ?? []), mark ?? []].flat();
  return { least: Math.min(...ends), most: Math.max(...ends), mark };
}

/** The size of a difference between two shares, in points. */
export const formatPoints = (difference: number): string =>
  formatShare(Math.abs(difference)).replace('%', '');

function signed(difference: number): string {
  if (difference === 0) return '0';
  // A sign does not go with "<0.1".
  const isTiny = Math.abs(difference) < 0.001;
  const size = isTiny ? Math.abs(100 * difference).toPrecision(1) : formatPoints(difference);
  return `${difference > 0 ? '+' : '−'}${size}`;
}

export const formatDifference = (difference: number): string => `${signed(difference)} pts`;

interface Props {
  estimate?: Estimate;
  axis: Axis;
  /** Names a custom property of the theme. */
  color: string;
  isDifference?: boolean;
}

/** A table's cell with an estimate in figures, and as a dot on a bar that spans its interval. */
export function EstimateCell({ estimate, axis, color, isDifference }: Props): JSX.Element {
  if (!estimate) return <td class="estimate">–</td>;
  const { value, interval } = estimate;
  const place = (figure: number): string => `${(100 * (figure - axis.least)) / (axis.most - axis.least)}%`;
  const style = {
    '--color': `var(--${color})`,
    '--low': place(interval[0]!),
    '--value': place(value),
    '--high': place(interval[1]!),
  };
  return (
    <td class="estimate">
      <div>
        <span>
          <strong>{isDifference ? formatDifference(value) : formatShare(value)}</strong>{' '}
          <span class="note">{interval.map(isDifference ? signed : formatShare).join(' to ')}</span>
        </span>
        <span class="interval" style={style}>
          {axis.mark !== undefined && <i style={{ left: place(axis.mark) }} />}
        </span>
      </div>
    </td>
  );
}
