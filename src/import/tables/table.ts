import type { Columns } from './columns';
import type { Block } from './text.blocks';

/** A row's three values, as the file spells them. */
export interface Cells {
  line: number;
  user: unknown;
  time: unknown;
  event: unknown;
}

/** A row that cannot be taken apart. */
export interface Fault {
  line: number;
  message: string;
}

export type Row = Cells | Fault;

/** A file of one format. It is made from its first block, and then given every block in turn. */
export interface Table {
  readonly columns: Columns;
  rowsOf(block: Block): Row[];
  /** What shows only once the file has ended. */
  lastFaults(): Fault[];
}
