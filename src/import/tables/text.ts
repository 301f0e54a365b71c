import { pipeline } from 'node:stream';
import { TextDecoder } from 'node:util';
import { createGunzip } from 'node:zlib';
import { LIMITS } from '../../config/limits';
import {
  grouped,
  InputError,
  MediaTypeError,
  messageOf,
  quoted,
  RollcallError,
  TooLargeError,
} from '../../errors';
import type { Upload } from '../../operations/upload.dto';

/** A header must stand within this many lines, and so many rows show which columns a file has. */
export const HEAD_LINES = 50;
export const LINE_BREAK = /\r\n?|\n/g;

/** Other requests wait while a piece is parsed, so a file that arrives whole is cut up too. */
const PIECE_BYTES = 4 * 1024;
const MAX_BYTES_PER_CHARACTER = 3;

/** Whole lines of a file, and the number of the first. */
export interface Block {
  text: string;
  line: number;
}

/** An upload's text, unpacked and decoded, in pieces. */
export async function* textOf(upload: Upload, encoding = 'utf-8'): AsyncGenerator<string> {
  const decoder = decoderOf(encoding);
  for await (const chunk of bytesOf(upload)) {
    for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
      yield decoder.decode(chunk.subarray(start, start + PIECE_BYTES), { stream: true });
    }
  }
  yield decoder.decode();
}

function bytesOf({ file, contentEncoding = 'identity' }: Upload): AsyncIterable<Uint8Array> {
  if (/^identity$/i.test(contentEncoding)) return file;
  if (/^(x-)?gzip$/i.test(contentEncoding)) return gunzipped(file);
  throw new MediaTypeError(`Content-Encoding must be gzip, not ${quoted(contentEncoding)}`);
}

async function* gunzipped(file: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    // A failure reaches the reader of the last stream, so the callback has nothing to do.
    yield* pipeline(file, createGunzip(), () => undefined);
  } catch (error) {
    if (error instanceof RollcallError) throw error;
    throw new InputError(`The file is not gzip, or is cut short: ${messageOf(error)}`);
  }
}

function decoderOf(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding);
  } catch {
    throw new InputError(`encoding must be a name such as utf-16le or windows-1252, not ${quoted(encoding)}`);
  }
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

export function checkRowSize(row: string, line: number, advice = ''): void {
  if (mayBeTooLong(row) && Buffer.byteLength(row) > LIMITS.importRowBytes) throw rowTooLarge(line, advice);
}

export function mayBeTooLong(text: string): boolean {
  return text.length * MAX_BYTES_PER_CHARACTER > LIMITS.importRowBytes;
}

export function rowTooLarge(line: number, advice = ''): TooLargeError {
  const limit = `${LIMITS.importRowBytes / 2 ** 20} MiB`;
  return new TooLargeError(`The row on line ${grouped(line)} is past the limit of ${limit}${advice}`);
}
