import { grouped, quoted } from '../../errors';
import type { ColumnOptions } from '../import.options';
import { candidatesFor, type Columns, findColumns } from './columns';
import { findHeader, type Header, recordAt } from './csv.header';
import { type CsvRecord, CsvSplitter } from './csv.splitter';
import type { Fault, Row, Table } from './table';
import type { Block } from './text.blocks';

const AFTER_LINE_BREAK = /(?<=\n|\r(?!\n))/;
/** An empty row, or a rule or row count that psql or sqlcmd draws around a table. */
const DECORATION = /^(|[-+:]*---[-+:]*|\(\d+ rows?( affected)?\))$/;
/** Unlike a title's words, an id has no spaces, and a digit or an @. */
const LIKE_AN_ID = /^(?=.*[\d@])\S+$/;

export class CsvTable implements Table {
  readonly columns: Columns;
  private readonly header: Header;
  private readonly splitter: CsvSplitter;
  private readonly places: Record<keyof Columns, number>;
  /** Whether a stray delimiter could move a value that is read, and push only an empty cell off the end. */
  private readonly canHideShift: boolean;
  private firstRowLength?: number;

  constructor(
    head: string,
    private readonly options: ColumnOptions,
  ) {
    this.header = findHeader(head.split(AFTER_LINE_BREAK), options);
    const { cells, delimiter, lastLine } = this.header;
    const { user, time, event } = (this.columns = findColumns(cells, options));
    this.places = { user: cells.indexOf(user), time: cells.indexOf(time), event: cells.indexOf(event!) };
    this.canHideShift = canHideShift(this.places, cells.length);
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
    // Files that were joined repeat their header.
    if (this.isHeader(cells)) return this.hasOtherEventColumn(cells);
    const [user, time] = [cells[this.places.user], cells[this.places.time]];
    return Boolean(user && time && !time.includes('---')) || !DECORATION.test(cells.join('').trim());
  }

  private isHeader(cells: string[]): boolean {
    return cells[this.places.user] === this.columns.user && cells[this.places.time] === this.columns.time;
  }

  private hasOtherEventColumn(names: string[]): boolean {
    const [event] = candidatesFor('event', names, this.options);
    return names.indexOf(event!) !== this.places.event;
  }

  /** Empty cells past the header are harmless if they move nothing, or if the file's rows all end so. */
  private isTooLong(cells: string[]): boolean {
    const { length } = this.header.cells;
    this.firstRowLength ??= cells.length;
    if (cells.length <= length) return false;
    return cells.slice(length).some(Boolean) || (this.canHideShift && cells.length > this.firstRowLength);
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
    if (this.isHeader(cells)) {
      return {
        line,
        message:
          'This header has another event column than the first, so the rows below it may have the wrong event',
      };
    }
    // A delimiter too many may have moved another value into the user's or the time's place.
    if (this.isTooLong(cells)) {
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

function canHideShift({ user, time, event }: Record<keyof Columns, number>, columnCount: number): boolean {
  const read = [user, time, event].filter((place) => place >= 0);
  const hasOtherBefore = Math.max(...read) >= read.length;
  return hasOtherBefore && Math.max(user, time) < columnCount - 1;
}
