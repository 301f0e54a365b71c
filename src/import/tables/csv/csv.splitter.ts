import { Parser, type ParseResult } from 'papaparse';
import { checkRowSize, lineBreaksIn, mayBeTooLong } from '../text';

const BLANK = /[^\S\n]/;

export interface CsvRecord {
  cells: string[];
  line: number;
  lastLine: number;
  hasStrayQuote: boolean;
}

/** Splits blocks of whole lines into records, and keeps count of the lines. */
export class CsvSplitter {
  private readonly untidy: RegExp;
  /** The start of a record whose quoted cell goes on in the next block. */
  private open = '';

  constructor(
    private readonly delimiter: string,
    private line: number,
  ) {
    this.untidy = untidyPattern(delimiter);
  }

  /** The line of a record whose quote is still open. */
  get openLine(): number | undefined {
    return this.open === '' ? undefined : this.line;
  }

  split(text: string): CsvRecord[] {
    const whole = this.open + text;
    const input = BLANK.test(whole) ? whole.replace(this.untidy, tidied) : whole;
    const parser = new Parser({ delimiter: this.delimiter, newline: '\n' });
    const { data, errors, meta } = parser.parse(input, 0, true) as ParseResult<string[]>;
    const [malformed, hasQuotes] = [new Set(errors.map(({ row }) => row)), input.includes('"')];
    const isLong = mayBeTooLong(input);

    const records = data.map((cells, index) => {
      const { line } = this;
      if (isLong) checkRowSize(cells.join(), line);
      const lastLine = hasQuotes ? cells.reduce((last, cell) => last + lineBreaksIn(cell), line) : line;
      this.line = lastLine + 1;
      return { cells, line, lastLine, hasStrayQuote: malformed.has(index) };
    });
    this.open = input.slice(meta.cursor);
    checkRowSize(this.open, this.line, '; is a quote on that line never closed?');
    return records;
  }
}

/**
 * Papa Parse knows one kind of line break, and does not say which cells were quoted. So blanks around
 * cells are removed, and line breaks unified, beforehand. Quoted text is matched so that it is left as it is.
 */
function untidyPattern(delimiter: string): RegExp {
  const edges = `\\r\\n\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const blank = `[^\\S${edges}]`;
  const quotedText = `"(?:[^"]+|""|"(?!${blank}*[${edges}]))*"?`;
  const atCellStart = `(?<![^${edges}])(?:${blank}*(${quotedText})|${blank}+)`;
  const atCellEnd = `(?<!${blank})${blank}+(?=[${edges}])`;
  return new RegExp(`(?=[\\s"])(?:${atCellStart}|${atCellEnd}|\\r\\n?)`, 'g');
}

function tidied(found: string, quotedText: string | undefined): string {
  return quotedText ?? (found.startsWith('\r') ? '\n' : '');
}
