import { LIMITS } from '../../config/limits';
import { grouped, InputError, TooLargeError } from '../../errors';

/** A header must stand within this many lines, and so many rows show which columns a file has. */
export const HEAD_LINES = 50;
export const LINE_BREAK = /\r\n?|\n/g;

const MAX_BYTES_PER_CHARACTER = 3;

/** Whole lines of a file, and the number of the first. */
export interface Block {
  text: string;
  line: number;
}

/** Cuts text into blocks. The first has at least `HEAD_LINES` lines, however small the pieces are. */
export async function* blocksOf(pieces: AsyncIterable<string>): AsyncGenerator<Block> {
  let [pending, line] = ['', 1];
  for await (const piece of pieces) {
    pending += piece;
    const end = endOfLines(pending);
    const [text, rest] = [pending.slice(0, end), pending.slice(end)];
    const lines = lineBreaksIn(text);
    checkRowSize(rest, line + lines);
    if (line === 1 ? lines >= HEAD_LINES || text.length > LIMITS.importRowBytes : lines > 0) {
      yield { text, line };
      [pending, line] = [rest, line + lines];
    }
  }
  yield { text: `${pending}\n`, line };
}

function endOfLines(text: string): number {
  const afterLineFeed = text.lastIndexOf('\n') + 1;
  // A carriage return at the very end may be half of a line break.
  return afterLineFeed + text.slice(afterLineFeed, -1).lastIndexOf('\r') + 1;
}

export function lineBreaksIn(text: string): number {
  if (text.includes('\r')) return text.match(LINE_BREAK)!.length;
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function mayBeTooLong(text: string): boolean {
  return text.length * MAX_BYTES_PER_CHARACTER > LIMITS.importRowBytes;
}

export function checkRowSize(row: string, line: number, advice = ''): void {
  if (mayBeTooLong(row) && Buffer.byteLength(row) > LIMITS.importRowBytes) throw rowTooLarge(line, advice);
}

export function rowTooLarge(line: number, advice = ''): TooLargeError {
  const limit = `${LIMITS.importRowBytes / 2 ** 20} MiB`;
  return new TooLargeError(`The row on line ${grouped(line)} is past the limit of ${limit}${advice}`);
}

/** Opens a table on its first block. A file of the wrong kind is refused as that, not for its columns. */
export function openHead<Opened>(head: string, open: () => Opened): Opened {
  if (head.trim() === '') throw new InputError('The file is empty');
  try {
    return open();
  } catch (error) {
    if (!head.includes('\0')) throw error;
    throw new InputError(
      'The file is not plain text: save a workbook as CSV, unpack an archive, or for UTF-16 set encoding to utf-16le',
    );
  }
}
