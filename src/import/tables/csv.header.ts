import { InputError } from '../../errors';
import type { ColumnOptions } from '../import.options';
import { candidatesFor } from './columns';
import { type CsvRecord, CsvSplitter } from './csv.splitter';
import { HEAD_LINES } from './text.blocks';

const DELIMITERS = [',', ';', '\t', '|'];
/** Excel's way to name the delimiter, on the first line. */
const SEP_LINE = /^"?sep=([^\w\s"]|\t)/i;
const MAX_HEADER_LINES = 5;

export interface Header extends CsvRecord {
  delimiter: string;
}

/**
 * The first line that names a user and a time column, by any delimiter; what stands above is a title.
 * Failing that, the line most like a header, so that the refusal can list its columns.
 */
export function findHeader(lines: readonly string[], options: ColumnOptions): Header {
  const declared = SEP_LINE.exec(lines[0]!)?.[1];
  const headers: Header[] = [];
  const rolesIn = ({ cells }: Header): number =>
    (['user', 'time'] as const).filter((role) => candidatesFor(role, cells, options).length > 0).length;

  for (let index = declared ? 1 : 0; index < Math.min(lines.length, HEAD_LINES); index++) {
    for (const delimiter of declared ? [declared] : DELIMITERS) {
      const record = recordAt(lines, index, delimiter);
      if (!record?.cells.some(Boolean)) continue;
      const header = { ...record, delimiter };
      if (rolesIn(header) === 2) return withRowNames(header, lines);
      headers.push(header);
    }
  }
  const [likeliest] = headers.sort((a, b) => rolesIn(b) - rolesIn(a) || b.cells.length - a.cells.length);
  if (likeliest) return likeliest;
  throw new InputError('The file has no header; it needs one that names a user and a time column');
}

export function recordAt(lines: readonly string[], index: number, delimiter: string): CsvRecord | undefined {
  const splitter = new CsvSplitter(delimiter, index + 1);
  for (const line of lines.slice(index, index + MAX_HEADER_LINES)) {
    const [record] = splitter.split(line);
    if (record) return record;
  }
  return undefined;
}

/** R's `write.table` begins each row with its number in quotes, and gives that column no header. */
function withRowNames(header: Header, lines: readonly string[]): Header {
  const { cells, line, lastLine, delimiter } = header;
  const isQuoted = lines[line - 1]!.startsWith('"') && /^"\d+"/.test(lines[lastLine] ?? '');
  const firstRow = isQuoted ? recordAt(lines, lastLine, delimiter)?.cells : undefined;
  return firstRow?.length === cells.length + 1 && firstRow.at(-1)
    ? { ...header, cells: ['', ...cells] }
    : header;
}
