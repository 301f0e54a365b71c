import type { Address } from '../data/address';

/** What a chart shows. Its drawing and its table are both made from this. */
export interface Plot {
  kind: 'line' | 'bar';
  title: string;
  /** The heading of the table's first column. */
  axis: string;
  /** Values are counts of users, unless they are shares from 0 to 1. */
  isShare?: boolean;
  columns: Column[];
  series: Series[];
}

export interface Column {
  tick: string;
  title: string;
  isPartial: boolean;
}

export interface Series {
  name: string;
  /** Names a custom property of the theme. */
  color: 'accent' | 'new' | 'returning' | 'resurrected' | 'dormant';
  isBelowAxis?: boolean;
  /** One for each column. */
  points: { value: number | null; list?: Address }[];
}

export const titleOf = ({ title, isPartial }: Column): string => (isPartial ? `${title} (so far)` : title);
