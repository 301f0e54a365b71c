import { grouped, quoted } from '../../errors';
import { type Columns, findColumns } from './columns';
import { findHeader, type Header, recordAt } from './csv.header';
import { type CsvRecord, CsvSplitter } from './csv.splitter';
import type { ColumnOptions } from './import.options';
import type { Fault, Row, Table } from './table';
import type { Block } from './text.blocks';

const AFTER_LINE_BREAK = /(?<=\n|\r(?!\n))/;
/** An empty row, or a rule or row count that psql draws around a table. */
const DECORATION = /^(|[-+:]*---[-+:]*|\(\d+ rows?\))$/;
/** Unlike a title's words, an id has no spaces, and a digit or an @. */
const LIKE_AN_ID = /^(?=.*[\d@])\S+$/;

export class CsvTable implements Table {
  readonly columns: Columns;
  private readonly header: Header;
  private readonly splitter: CsvSplitter;
  private readonly places: Record<keyof Columns, number>;

  constructor(head: string, options: ColumnOptions) {
    this.header = findHeader(head.split(AFTER_LINE_BREAK), options);
    const { cells, delimiter, lastLine } = this.header;
    const { user, time, event } = (this.columns = findColumns(cells, options));
    this.places = { user: cells.indexOf(user), time: cells.indexOf(time), event: cells.indexOf(event!) };
    this.splitter = new CsvSplitter(delimiter, lastLine + 1);
  }

  rowsOf({ text, line }: Block): Row[] {
    if (line > 1) return this.rowsIn(text);
    const lines = text.split(AFTER_LINE_BREAK);
    return [...this.rowsAboveHeader(lines), ...this.rowsIn(lines.slice(this.header.lastLine).join(''))];
  }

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
    const [user, time] = [cells[this.places.user], cells[this.places.time]];
    // Files that were joined repeat their header.
    if (user === this.columns.user && time === this.columns.time) return false;
    return Boolean(user && time && !time.includes('---')) || !DECORATION.test(cells.join('').trim());
  }

  private rowOf({ cells, line, lastLine, hasStrayQuote }: CsvRecord): Row {
    const { places, header } = this;
    if (hasStrayQuote) {
      const loss = lastLine > line ? `; the lines up to ${grouped(lastLine)} were taken for that cell` : '';
      return {
        line,
        message: `A quoted cell must end at its closing quote, and double any inside it${loss}`,
      };
    }
    // A delimiter too many may have moved another value into the user's or the time's place.
    if (cells.length > header.cells.length && cells.slice(header.cells.length).some(Boolean)) {
      const counts = `The row has ${cells.length} cells and the header ${header.cells.length}`;
      return { line, message: `${counts}; put quotes around a cell that holds ${quoted(header.delimiter)}` };
    }
    const event = places.event < 0 ? undefined : cells[places.event];
    return { line, user: cells[places.user], time: cells[places.time], event };
  }

  /** Sorting a file can move its header down. Those rows must not pass for a title. */
  private rowsAboveHeader(lines: string[]): Fault[] {
    const { places, header } = this;
    return lines.slice(0, header.line - 1).flatMap((_, index) => {
      const cells = recordAt(lines, index, header.delimiter)?.cells ?? [];
      const isRow = LIKE_AN_ID.test(cells[places.user] ?? '') && /\d/.test(cells[places.time] ?? '');
      return isRow
        ? { line: index + 1, message: `The row stands above the header, on line ${header.line}` }
        : [];
    });
  }
}
