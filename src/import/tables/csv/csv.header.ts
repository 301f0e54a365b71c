import { InputError } from '../../../errors';
import { candidatesFor, type Column, isRequired } from '../columns';
import type { Fields } from '../table';
import { HEAD_LINES } from '../text';
import { type CsvRecord, CsvSplitter } from './csv.splitter';

const AFTER_LINE_BREAK = /(?<=\n|\r(?!\n))/;
const DELIMITERS = [',', ';', '\t', '|'];
/** Excel's way to name the delimiter, on the first line. */
const SEP_LINE = /^"?sep=([^\w\s"]|\t)/i;
const MAX_HEADER_LINES = 5;

export interface Header extends Pick<CsvRecord, 'cells' | 'line' | 'lastLine'> {
  delimiter: string;
}

/** Each line keeps its line break. */
export function linesOf(text: string): string[] {
  return text.split(AFTER_LINE_BREAK);
}

/**
 * The first line that names every required column, by any delimiter; what stands above is a title.
 * Failing that, the line most like a header, so that the refusal can list its columns.
 */
export function findHeader(lines: readonly string[], columns: readonly Column[]): Header {
  const required = columns.filter(isRequired);
  const namedIn = ({ cells }: Header): number =>
    required.filter((column) => candidatesFor(column, cells).length > 0).length;

  const others: Header[] = [];
  for (const header of possibleHeaders(lines)) {
    if (namedIn(header) === required.length) return withRowNames(header, lines);
    others.push(header);
  }
  const [likeliest] = others.sort((a, b) => namedIn(b) - namedIn(a) || b.cells.length - a.cells.length);
  if (likeliest) return likeliest;
  throw new InputError('The file has no header; add one that names its columns, or set header');
}

/** The header of a file that has none. Its first row may have more columns than were named. */
export function headerOfNames(names: string, lines: readonly string[]): Header {
  const cells = names.split(',').map((name) => name.trim());
  const all = [...possibleHeaders(lines)];
  const rowsThatFit = ({ delimiter }: Header): number =>
    all.filter((row) => row.delimiter === delimiter && row.cells.length >= cells.length).length;
  const [first] = all
    .filter(({ line }) => line === all[0]!.line)
    .sort((a, b) => rowsThatFit(b) - rowsThatFit(a) || b.cells.length - a.cells.length);
  if (!first) throw new InputError('The file is empty');
  while (cells.length < first.cells.length) cells.push('');
  return { cells, delimiter: first.delimiter, line: first.line - 1, lastLine: first.line - 1 };
}

/** The first rows below the header. */
export function sampleOf({ cells: names, delimiter, lastLine }: Header, lines: readonly string[]): Fields[] {
  return new CsvSplitter(delimiter, lastLine + 1)
    .split(lines.slice(lastLine, lastLine + HEAD_LINES).join(''))
    .filter(({ cells }) => cells.some(Boolean))
    .map(({ cells }) => Object.fromEntries(names.map((name, place) => [name, cells[place]])));
}

export function recordAt(lines: readonly string[], index: number, delimiter: string): CsvRecord | undefined {
  const splitter = new CsvSplitter(delimiter, index + 1);
  for (const line of lines.slice(index, index + MAX_HEADER_LINES)) {
    const [record] = splitter.split(line);
    if (record) return record;
  }
  return undefined;
}

/** Each of the first lines that is not empty, split by each delimiter that the file may use. */
function* possibleHeaders(lines: readonly string[]): Generator<Header> {
  const declared = SEP_LINE.exec(lines[0]!)?.[1];
  for (let index = declared ? 1 : 0; index < Math.min(lines.length, HEAD_LINES); index++) {
    for (const delimiter of declared ? [declared] : DELIMITERS) {
      const record = recordAt(lines, index, delimiter);
      if (record?.cells.some(Boolean)) yield { ...record, delimiter };
    }
  }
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
