import type { ComponentChildren, JSX } from 'preact';
import { Link } from '../address/link';
import type { Address } from '../address/parameters';
import { formatGrowth, formatShare } from '../text/format';

interface CardProps {
  label: string;
  value: string;
  note?: string;
  /** The list of the users that it counts. */
  list?: Address;
  isPartial?: boolean;
  children?: ComponentChildren;
}

export function Card({ label, value, note, list, isPartial, children }: CardProps): JSX.Element {
  const attributes = { class: isPartial ? 'card partial' : 'card' };
  const content = (
    <>
      <span class="label">{label}</span>
      <strong>{value}</strong>
      {note && <span class="note">{note}</span>}
      {children && <span class="foot">{children}</span>}
    </>
  );
  if (!list) return <div {...attributes}>{content}</div>;
  return (
    <Link {...attributes} to={list}>
      {content}
    </Link>
  );
}

export interface Comparison {
  now: number;
  before: number;
  /** Follows "vs". */
  since: string;
  /** Two shares differ by points, and not by a percentage. */
  isShare?: boolean;
  isRiseBad?: boolean;
  /** Says what `now` is, where that is not the figure above it. */
  lead?: string;
}

export function Change({ of: comparison }: { of?: Comparison }): JSX.Element | null {
  if (!comparison) return null;
  const { now, before, since, isShare = false, isRiseBad = false, lead } = comparison;
  const isRise = now > before;
  return (
    <>
      {lead && `${lead} · `}
      {now === before ? (
        'No change'
      ) : (
        <span class={isRise === isRiseBad ? 'change bad' : 'change good'}>
          {isRise ? '↑' : '↓'} {sizeOf(Math.abs(now - before), before, isShare)}
        </span>
      )}{' '}
      vs {since}
    </>
  );
}

function sizeOf(difference: number, before: number, isShare: boolean): string {
  return isShare ? formatShare(difference).replace('%', ' pts') : formatGrowth(difference, before);
}
