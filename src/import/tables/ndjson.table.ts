import { InputError } from '../../errors';
import type { ColumnOptions } from '../import.options';
import { candidatesFor, type Columns, findColumns } from './columns';
import type { Fault, Row, Table } from './table';
import { type Block, checkRowSize, HEAD_LINES, LINE_BREAK } from './text.blocks';

type Fields = Record<string, unknown>;

/** One JSON object a line. Its columns are the fields of the first lines. */
export class NdjsonTable implements Table {
  readonly columns: Columns;
  private readonly knownFields: Set<string>;

  constructor(
    head: string,
    private readonly options: ColumnOptions,
  ) {
    const lines = head.split(LINE_BREAK, HEAD_LINES);
    this.knownFields = new Set(lines.flatMap((line) => Object.keys(objectOf(line) ?? {})));
    if (this.knownFields.size === 0) {
      throw new InputError('The file must hold one JSON object on each line, with no list around them');
    }
    this.columns = findColumns([...this.knownFields], options);
  }

  rowsOf({ text, line: firstLine }: Block): Row[] {
    const rows: Row[] = [];
    text.split(LINE_BREAK).forEach((json, index) => {
      if (json.trim() !== '') rows.push(this.rowOf(json, firstLine + index));
    });
    return rows;
  }

  lastFaults(): Fault[] {
    return [];
  }

  private rowOf(json: string, line: number): Row {
    checkRowSize(json, line);
    const fields = objectOf(json);
    if (!fields) return { line, message: 'The line must be one JSON object' };
    return {
      line,
      user: fields[this.columns.user],
      time: fields[this.columns.time],
      event: this.eventOf(fields),
    };
  }

  /** Writers leave out empty fields, so the event's may first show far down the file. */
  private eventOf(fields: Fields): unknown {
    const { columns } = this;
    if (columns.event !== null && columns.event in fields) return fields[columns.event];
    const unknown = Object.keys(fields).filter((name) => !this.knownFields.has(name));
    const [name] = unknown.length > 0 ? candidatesFor('event', unknown, this.options) : [];
    if (name === undefined) return undefined;
    columns.event ??= name;
    return fields[name];
  }
}

function objectOf(json: string): Fields | undefined {
  const text = json.trim();
  try {
    return text.startsWith('{') ? (JSON.parse(text) as Fields) : undefined;
  } catch {
    return undefined;
  }
}
