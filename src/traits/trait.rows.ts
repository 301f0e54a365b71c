import { InputError } from '../errors';
import { IdReader, type IdRules } from '../import/cells/id.reader';
import { MAX_LISTED_ERRORS } from '../import/table.dto';
import type { ImportFormat } from '../import/tables/formats';
import type { Cells, Fault, Position, Row, Table } from '../import/tables/table';
import { type Assignment, VALUES_PER_RECORD } from '../store/traits/trait.recorder';
import type { TraitImportReceipt } from './trait-import.dto';
import type { ValueColumn } from './value.column';

interface RowRules extends Omit<IdRules, 'format'> {
  /** For a list of ids: the value that all of them get. */
  value?: string;
}

/** Sorts a file's rows into good and bad, and holds the good ones. It stores nothing, so a dry run judges alike. */
export class TraitRows {
  private readonly ids: IdReader;
  private readonly format: ImportFormat;
  private readonly errors: Fault[] = [];
  private recorded = 0;
  private rejected = 0;
  private held = 0;

  constructor(
    { format, columns: [user] }: Table,
    private readonly columns: readonly ValueColumn[],
    private readonly rules: RowRules,
  ) {
    this.format = format;
    this.ids = new IdReader(user!, { ...rules, format });
  }

  get isFull(): boolean {
    return this.held >= VALUES_PER_RECORD;
  }

  get tally(): Pick<TraitImportReceipt, 'rows' | 'recorded' | 'rejected' | 'errors'> {
    const { recorded, rejected, errors } = this;
    return { rows: recorded + rejected, recorded, rejected, errors };
  }

  add(rows: readonly Row[]): void {
    for (const row of rows) {
      try {
        if ('message' in row) this.reject(row, row.message);
        else this.accept(row);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.reject(row, error.message);
      }
    }
  }

  take(): Assignment[] {
    this.held = 0;
    return this.columns.map((column) => column.take());
  }

  private accept({ values: cells }: Cells): void {
    const { columns, format } = this;
    const { value } = this.rules;
    const id = this.ids.read(cells[0]);
    // A value from a parameter is meant exactly, like one in JSON.
    const values = columns.map((column, index) =>
      value === undefined ? column.read(cells[index + 1], format) : column.read(value, 'json'),
    );
    // Copied, since a cell is a slice that would keep its whole block of the file in memory.
    const kept = typeof id === 'string' ? Buffer.from(id).toString() : id;
    columns.forEach((column, index) => column.add(kept, values[index]));
    this.recorded++;
    this.held += columns.length;
  }

  private reject({ line, item }: Position, message: string): void {
    if (++this.rejected <= MAX_LISTED_ERRORS) this.errors.push({ line, ...(item && { item }), message });
  }
}
