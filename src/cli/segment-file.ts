import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { InputError } from '../errors';
import { parseJson } from '../operations/json-reader';

const FLAG = '--segment-file';

/** Windows PowerShell and Notepad's "Unicode" save UTF-16, which begins with a byte order mark. */
const ENCODINGS: Record<string, string | undefined> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** Reads a segment from a path, or for `-` from standard input. It may be wrapped as in a request: `{"segment": …}`. */
export async function readSegmentFile(path: string): Promise<unknown> {
  const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path)).catch((error: unknown) => {
    throw new InputError(`Cannot read ${path}: ${(error as NodeJS.ErrnoException).code!}`);
  });
  const value = parseJson(decode(bytes), FLAG);
  return typeof value === 'object' && value !== null && 'segment' in value ? value.segment : value;
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder(ENCODINGS[bytes.toString('hex', 0, 2)], { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${FLAG} must be saved as UTF-8`);
  }
}
