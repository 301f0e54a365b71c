import { open } from 'node:fs/promises';
import { addAbortSignal, pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Settings } from '../config/settings';
import { grouped, InputError, messageOf, RejectedRowsError } from '../errors';
import { type ImportOptions, MEDIA_TYPES } from '../import/import.options';
import { ImportService } from '../import/import.service';
import type { ImportReport } from '../import/import.tally';
import { withServices } from './lifetime';
import { formatOf, isGzip } from './options';
import { withProgress } from './progress';

/** A parameter of the route, as a message names it. One in quotes is a value from the file. */
const PARAMETER = /(?<!")\b(?:(?:user|time|event)Column|dateOrder|timeZone|(?<=^|set )encoding)\b/g;

export interface ImportFlags extends Partial<ImportOptions> {
  json?: boolean;
}

export async function runImport(
  settings: Settings,
  path: string,
  { json, format = formatOf(path), ...options }: ImportFlags,
  stop: AbortSignal,
): Promise<void> {
  const { stream, size } = await openInput(path);
  const report = await withServices(settings, (services) =>
    withProgress('Importing', size, (advance) => {
      const file = bytesOf(stream, path, advance, stop);
      return services
        .get(ImportService)
        .importFile({ ...options, file, contentType: MEDIA_TYPES[format] }, stop);
    }),
  )
    .catch((error: unknown) => {
      if (error instanceof RejectedRowsError) return error.report as ImportReport;
      throw error instanceof InputError ? new InputError(withFlags(error.message)) : error;
    })
    .finally(() => stream.destroy());

  console.log(json ? JSON.stringify(report) : summaryOf(report, options.dryRun));
  if (report.rejected === 0) return;
  for (const { line, message } of report.errors) console.error(`Line ${line}: ${withFlags(message)}`);
  const unlisted = report.rejected - report.errors.length;
  if (unlisted > 0) console.error(`And ${grouped(unlisted)} more.`);
  process.exitCode = 2;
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
    const stored = addAbortSignal(stop, stream).map((chunk: Buffer) => {
      advance(chunk.length);
      return chunk;
    });
    // A failure reaches the reader of the last stream, so the callback has nothing to do.
    yield* isGzip(path) ? pipeline(stored, createGunzip(), () => undefined) : stored;
  } catch (error) {
    stop.throwIfAborted();
    throw unreadable(path, error);
  }
}

function unreadable(path: string, error: unknown): InputError {
  return new InputError(`Cannot read ${path}: ${messageOf(error)}`);
}

function withFlags(message: string): string {
  return message
    .replace(/send it as application\/x-ndjson$/, 'set --format to ndjson')
    .replace(PARAMETER, (name) => `--${name.replace(/[A-Z]/, '-$&').toLowerCase()}`);
}

function summaryOf(report: ImportReport, isDryRun = false): string {
  const { rows, recorded, rejected, columns, timeZone, events, firstDay, lastDay } = report;
  return [
    `${isDryRun ? 'Would record' : 'Recorded'} ${grouped(recorded)} of ${grouped(rows)} rows.`,
    `  Columns   ${Object.values(columns).filter(Boolean).join(', ')}`,
    firstDay && `  Events    ${events.join(', ')}`,
    firstDay && `  Days      ${firstDay} to ${lastDay!}; times without an offset are in ${timeZone}`,
    rejected > 0 && `  Rejected  ${grouped(rejected)}; mend the file and import it again`,
  ]
    .filter(Boolean)
    .join('\n');
}
