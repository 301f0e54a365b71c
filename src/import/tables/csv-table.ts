import { grouped, quoted } from '../../errors';
import { candidatesFor, type Column, findColumn } from './columns';
import { type Header, linesOf, recordAt, sampleOf } from './csv/csv.header';
import { type CsvRecord, CsvSplitter } from './csv/csv.splitter';
import type { ColumnChooser, Fault, Fields, Row, Table } from './table';
import type { Block } from './text';

/** An empty row, or a rule or row count that psql or sqlcmd draws around a table. */
const DECORATION = /^(|[-+:]*---[-+:]*|\(\d+ rows?( affected)?\))$/;

interface PlacedColumn extends Column {
  /** Its index in a row; -1 if the file lacks it. */
  place: number;
}

export class CsvTable implements Table {
  readonly format = 'csv';
  readonly hasAllColumns = true;
  readonly sample: Fields[];
  readonly names: string[];
  readonly columns: (string | null)[];
  private readonly chosen: PlacedColumn[];
  /** The columns that every row must fill. */
  private readonly keys: PlacedColumn[];
  private readonly splitter: CsvSplitter;
  private firstRowLength?: number;

  constructor(
    private readonly header: Header,
    head: readonly string[],
    choose: ColumnChooser,
  ) {
    this.names = header.cells;
    this.sample = sampleOf(header, head);
    const chosen = choose(this.sample);
    this.columns = chosen.map((column) => findColumn(column, this.names));
    this.chosen = chosen.map((column, index) => ({
      ...column,
      place: this.names.indexOf(this.columns[index]!),
    }));
    this.keys = this.chosen.filter(({ valuePattern, place }) => valuePattern && place >= 0);
    this.splitter = new CsvSplitter(header.delimiter, header.lastLine + 1);
  }

  rowsOf({ text, line }: Block): Row[] {
    if (line > 1) return this.rowsIn(text);
    const lines = linesOf(text);
    return [...this.rowsAboveHeader(lines), ...this.rowsIn(lines.slice(this.header.lastLine).join(''))];
  }

  /** The faults that show only once the file has ended. */
  lastFaults(): Fault[] {
    const line = this.splitter.openLine;
    const message = 'A quote is never closed, so the file was not read from this line on';
    return line === undefined ? [] : [{ line, message }];
  }

  private rowsIn(text: string): Row[] {
    return this.splitter
      .split(text)
      .filter(({ cells }) => this.isData(cells))
      .map((record) => this.rowOf(record));
  }

  private isData(cells: string[]): boolean {
    // Files that were joined repeat their header.
    if (this.isHeader(cells)) return this.movedColumnIn(cells) !== undefined;
    const isPlainlyData = cells.length > 1 && this.keys.every(({ place }) => isValue(cells[place]));
    return isPlainlyData || !DECORATION.test(cells.join('').trim());
  }

  private isHeader(cells: string[]): boolean {
    return this.keys.every(({ place }) => cells[place] === this.names[place]);
  }

  /** A chosen column that a later header has in another place than the first. */
  private movedColumnIn(names: string[]): Column | undefined {
    return this.chosen.find((column) => {
      const [name = column.fallback] = column.valuePattern
        ? [names[column.place]]
        : candidatesFor(column, names);
      return names.indexOf(name!) !== column.place;
    });
  }

  private rowOf(record: CsvRecord): Row {
    const { cells, line } = record;
    const message = this.objectionTo(record);
    if (message !== undefined) return { line, message };
    return { line, values: this.chosen.map(({ place }) => (place < 0 ? undefined : cells[place])) };
  }

  private objectionTo({ cells, line, lastLine, hasStrayQuote }: CsvRecord): string | undefined {
    if (hasStrayQuote) {
      const loss = lastLine > line ? `; the lines up to ${grouped(lastLine)} were taken for that cell` : '';
      return `A quoted cell must end at its closing quote, and double any inside it${loss}`;
    }
    if (this.isHeader(cells)) {
      const { role } = this.movedColumnIn(cells)!;
      return `This header has another ${role} column than the first, so the rows below it may have the wrong ${role}`;
    }
    if (!this.isTooLong(cells)) return undefined;
    const counts = `The row has ${cells.length} cells and the header ${this.names.length}`;
    return `${counts}; put quotes around a cell that holds ${quoted(this.header.delimiter)}`;
  }

  /**
   * A stray delimiter moves other values into the chosen columns. Extra cells are harmless only if they are
   * empty, and either the first row has them too or no chosen value can have moved.
   */
  private isTooLong(cells: string[]): boolean {
    const { length } = this.names;
    this.firstRowLength ??= cells.length;
    if (cells.length <= length) return false;
    if (cells.slice(length).some(Boolean)) return true;
    const places = this.chosen.map(({ place }) => place).filter((place) => place >= 0);
    const followsOtherColumn = Math.max(...places) >= places.length;
    const lastMayBeEmpty = this.keys.every(({ place }) => place < length - 1);
    return cells.length > this.firstRowLength && followsOtherColumn && lastMayBeEmpty;
  }

  /** Sorting a file can move its header down. Those rows must not pass for a title. */
  private rowsAboveHeader(lines: string[]): Fault[] {
    const { line, delimiter } = this.header;
    return lines.slice(0, Math.max(0, line - 1)).flatMap((_, index) => {
      const cells = recordAt(lines, index, delimiter)?.cells ?? [];
      const isRow = this.keys.every(({ valuePattern, place }) => valuePattern!.test(cells[place] ?? ''));
      return isRow ? { line: index + 1, message: `The row stands above the header, on line ${line}` } : [];
    });
  }
}

function isValue(cell: string | undefined): boolean {
  return Boolean(cell) && !cell!.includes('---');
}
