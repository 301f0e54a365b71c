import type { Address } from '../address/parameters';

/** What a chart shows. Its drawing and its table are both made from this. */
export interface Plot {
  kind: 'line' | 'bar';
  /** No two on a page are the same: the address names the open tables by it. */
  title: string;
  /** The heading of the table's first column. */
  axis: string;
  /** Values are counts of users, unless they are shares from 0 to 1. */
  isShare?: boolean;
  columns: Column[];
  series: Series[];
  /** What the series add up to. Only the table shows it. */
  total?: Series;
}

export interface Column {
  tick: string;
  title: string;
  isPartial: boolean;
}

export interface Look {
  /** Names a custom property of the theme. */
  color: string;
  /** Tells lines apart without their colour. */
  marker?: Marker;
}

export interface Marker {
  shape: 'circle' | 'triangle' | 'rect' | 'rectRot';
  /** In degrees. */
  rotation: number;
  isHollow: boolean;
}

export interface Series extends Look {
  name: string;
  isBelowAxis?: boolean;
  /** A thin line behind the others, to compare them with. All its points are final. */
  isBackdrop?: boolean;
  /** One for each column. A point has a title if the column's does not fit it. */
  points: { value: number | null; list?: Address; title?: string }[];
}

export const titleOf = ({ title, isPartial }: Column): string => (isPartial ? `${title} (so far)` : title);
