import { pipeline } from 'node:stream';
import { TextDecoder } from 'node:util';
import { createGunzip } from 'node:zlib';
import { InputError, MediaTypeError, messageOf, quoted, RollcallError } from '../../errors';
import type { Upload } from '../../operations/upload.dto';

/** Other requests wait while a piece is parsed, so a file that arrives whole is cut up too. */
const PIECE_BYTES = 4 * 1024;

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
