import { open } from 'node:fs/promises';
import { addAbortSignal, type Readable } from 'node:stream';
import type { INestApplicationContext } from '@nestjs/common';
import type { Settings } from '../config/settings';
import {
  InputError,
  messageOf,
  RejectedRowsError,
  RollcallError,
  shellWord,
  UnavailableError,
} from '../errors';
import { type ImportFormat, MEDIA_TYPES } from '../import/tables/formats';
import type { Upload } from '../operations/upload.dto';
import { withServices } from './lifetime';
import { formatOf, isGzip } from './options';
import { withProgress } from './progress';

/** A parameter of the route, as a message names it. One in quotes is a value from the file. */
const PARAMETER =
  /(?<!")\b(?:(?:user|time|event)Column|propertyColumns|dateOrder|timeZone|(?<=^|set )(?:encoding|header))\b/g;

const PARTLY_STORED = 'Some rows may be stored; it is safe to import the whole file again';

interface ImportSource {
  /** A file, or `-` for standard input. */
  path: string;
  format?: ImportFormat;
  dryRun?: boolean;
  stop: AbortSignal;
}

/** Runs an import on the store of the settings. It gives the receipt even if rows were rejected. */
export function importPath<Receipt>(
  settings: Settings,
  source: ImportSource,
  work: (services: INestApplicationContext, upload: Upload) => Promise<Receipt>,
): Promise<Receipt> {
  return withServices(
    settings,
    (services) => withUpload(source, (upload) => work(services, upload)),
    source.dryRun ? 'pretend' : 'create',
  ).catch((error: unknown) => {
    if (error instanceof RejectedRowsError) return error.report as Receipt;
    throw error;
  });
}

/** Gives `work` the file, and shows how much of it was read. */
async function withUpload<Result>(
  { path, format = /\.json(\.gz)?$/i.test(path) ? 'json' : formatOf(path), dryRun, stop }: ImportSource,
  work: (upload: Upload) => Promise<Result>,
): Promise<Result> {
  const { stream, size } = await openInput(path);
  const kind = { contentType: MEDIA_TYPES[format], contentEncoding: isGzip(path) ? 'gzip' : undefined };
  try {
    return await withProgress('Importing', size, (advance) =>
      work({ ...kind, file: bytesOf(stream, path, advance, stop) }),
    );
  } catch (error) {
    if (error instanceof InputError) throw new InputError(withFlags(error.message));
    const isCutShort = !dryRun && (error instanceof UnavailableError || error === stop.reason);
    throw isCutShort ? new RollcallError(`${messageOf(error)}. ${PARTLY_STORED}`) : error;
  } finally {
    stream.destroy();
  }
}

/** Rewrites one of the route's messages, so that it names the command's flags. */
export function withFlags(message: string): string {
  return message
    .replace(/send it as application\/(?:x-)?(\w+)$/, 'set --format to $1')
    .replace(/(?<=set \w+Column=).*$/, shellWord)
    .replace(/^Give either columns,(.*) trait and value/, 'Give either --columns,$1 --trait and --value')
    .replace(PARAMETER, (name) => `--${name.replace(/[A-Z]/, '-$&').toLowerCase()}`);
}

async function openInput(path: string): Promise<{ stream: Readable; size?: number }> {
  if (path === '-') return { stream: process.stdin };
  const file = await open(path).catch((error: unknown) => {
    throw unreadable(path, error);
  });
  const stats = await file.stat();
  return { stream: file.createReadStream(), size: stats.isFile() ? stats.size : undefined };
}

async function* bytesOf(
  stream: Readable,
  path: string,
  advance: (bytes: number) => void,
  stop: AbortSignal,
): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of addAbortSignal(stop, stream) as AsyncIterable<Buffer>) {
      advance(chunk.length);
      yield chunk;
    }
  } catch (error) {
    stop.throwIfAborted();
    throw unreadable(path, error);
  }
}

function unreadable(path: string, error: unknown): InputError {
  return new InputError(`Cannot read ${path}: ${messageOf(error)}`);
}
