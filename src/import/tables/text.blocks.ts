import { TextDecoder } from 'node:util';
import { LIMITS } from '../../config/limits';
import { grouped, InputError, quoted, TooLargeError } from '../../errors';

/** The columns must show within this many lines. */
export const HEAD_LINES = 50;
export const LINE_BREAK = /\r\n?|\n/g;

const MAX_BYTES_PER_CHARACTER = 3;

/** Whole lines of a file, and the number of the first. */
export interface Block {
  text: string;
  line: number;
}

/** A file's text, in blocks. The first holds the file's head, however its bytes arrive. */
export async function* blocksOf(bytes: AsyncIterable<Uint8Array>, encoding = 'utf-8'): AsyncGenerator<Block> {
  const decoder = decoderOf(encoding);
  let [pending, line] = ['', 1];
  for await (const chunk of bytes) {
    pending += decoder.decode(chunk, { stream: true });
    // A carriage return at the very end may be half of a line break.
    const end = Math.max(pending.lastIndexOf('\n'), pending.slice(0, -1).lastIndexOf('\r')) + 1;
    const [text, rest] = [pending.slice(0, end), pending.slice(end)];
    const lines = lineBreaksIn(text);
    checkRowSize(rest, line + lines);
    if (line === 1 ? lines >= HEAD_LINES || text.length > LIMITS.importRowBytes : lines > 0) {
      yield { text, line };
      [pending, line] = [rest, line + lines];
    }
  }
  yield { text: `${pending}${decoder.decode()}\n`, line };
}

export function lineBreaksIn(text: string): number {
  return text.match(LINE_BREAK)?.length ?? 0;
}

export function mayBeTooLong(text: string): boolean {
  return text.length * MAX_BYTES_PER_CHARACTER > LIMITS.importRowBytes;
}

export function checkRowSize(row: string, line: number, advice = ''): void {
  const limit = LIMITS.importRowBytes;
  if (!mayBeTooLong(row) || Buffer.byteLength(row) <= limit) return;
  throw new TooLargeError(
    `The row on line ${grouped(line)} is past the limit of ${limit / 2 ** 20} MiB${advice}`,
  );
}

function decoderOf(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding);
  } catch {
    throw new InputError(`encoding must be a name such as utf-16le or windows-1252, not ${quoted(encoding)}`);
  }
}
