import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { RollcallError } from '../errors';
import { CUT_MARK, type Download } from '../operations/download';
import { isGzip } from './options';

type Pieces = Download['pieces'];

/** Writes to a file, or for `-` to standard output, so that a part never passes for the whole. */
export async function writeWhole(pieces: Pieces, path: string, stop: AbortSignal): Promise<void> {
  try {
    const existing = path === '-' ? undefined : await stat(path).catch(() => undefined);
    if (path === '-') await writeMarked(pieces, process.stdout, stop);
    else if (existing && !existing.isFile()) await writeMarked(pieces, createWriteStream(path), stop);
    else await replaceFile(pieces, existing ? await realpath(path) : path, existing?.mode, stop);
  } catch (error) {
    stop.throwIfAborted();
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall
      ? new RollcallError(`Cannot write to ${path === '-' ? 'the output' : path}: ${code!}`)
      : error;
  }
}

/** The file gets its name only once it is complete. */
async function replaceFile(
  pieces: Pieces,
  path: string,
  mode: number | undefined,
  signal: AbortSignal,
): Promise<void> {
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  try {
    const file = createWriteStream(partial, { mode, flush: true });
    await (isGzip(path)
      ? pipeline(pieces, createGzip(), file, { signal })
      : pipeline(pieces, file, { signal }));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** What went into a pipe cannot be taken back, so a failure adds a last line that says so. */
async function writeMarked(pieces: Pieces, pipe: Writable, signal: AbortSignal): Promise<void> {
  let hasBegun = false as boolean;
  async function* noted(): AsyncGenerator<string> {
    for await (const piece of pieces) {
      hasBegun = true;
      yield piece;
    }
  }
  try {
    await pipeline(noted(), pipe, { signal, end: false });
  } catch (error) {
    if (hasBegun && pipe.writable) await flushed(pipe, CUT_MARK);
    throw error;
  }
  const failure = await flushed(pipe, '');
  if (failure) throw failure;
}

function flushed(pipe: Writable, text: string): Promise<Error | null | undefined> {
  return new Promise((resolve) => pipe.once('error', resolve).write(text, resolve));
}
