import type { Settings } from '../config/settings';
import { counted, grouped } from '../errors';
import type { ImportedProperty, ImportQuery, ImportReceipt } from '../import/import.dto';
import { ImportService } from '../import/import.service';
import { describeFault } from '../import/report';
import type { ImportFormat } from '../import/tables/formats';
import { megabytes } from '../import/writing/memory-warning';
import { importPath, withFlags } from './import-input';

const MAX_NAMED_VALUES = 5;

export interface ImportFlags extends ImportQuery {
  format?: ImportFormat;
  json?: boolean;
}

export async function runImport(
  settings: Settings,
  path: string,
  { json, format, ...query }: ImportFlags,
  stop: AbortSignal,
): Promise<void> {
  const receipt = await importPath(
    settings,
    { path, format, dryRun: query.dryRun, stop },
    (services, upload) => services.get(ImportService).importFile({ ...query, ...upload }, stop),
  );

  console.log(json ? JSON.stringify(receipt) : summaryOf(receipt, query.dryRun));
  reportFaults(receipt);
}

/** Lists the warnings and the bad rows on standard error. Bad rows set the exit code. */
export function reportFaults(receipt: Pick<ImportReceipt, 'rejected' | 'errors' | 'warnings'>): void {
  const { rejected, errors, warnings = [] } = receipt;
  for (const warning of warnings) console.error(`Warning: ${withFlags(warning)}`);
  for (const fault of errors) console.error(describeFault({ ...fault, message: withFlags(fault.message) }));
  if (rejected > errors.length) console.error(`And ${grouped(rejected - errors.length)} more.`);
  if (rejected > 0) process.exitCode = 2;
}

function summaryOf(receipt: ImportReceipt, isDryRun = false): string {
  const { rows, recorded, skipped, rejected, source, columns, timeZone, events, firstDay, lastDay } = receipt;
  const { properties = [], links } = receipt;
  return [
    `${isDryRun ? 'Would record' : 'Recorded'} ${grouped(recorded)} of ${grouped(rows)} rows.`,
    source && `  Source    ${source}`,
    `  Columns   ${[columns.user, columns.time, columns.event].filter(Boolean).join(', ')}`,
    firstDay && `  Events    ${events.join(', ')}`,
    ...properties.map((property) => `  Property  ${summaryOfProperty(property)}`),
    links && `  Merging   ${counted(links.merged, 'visitor')} into users`,
    firstDay && `  Days      ${firstDay} to ${lastDay!}; times without an offset are in ${timeZone}`,
    firstDay && `  Memory    about ${megabytes(receipt.estimatedBytes)} of Redis`,
    skipped > 0 && `  Skipped   ${grouped(skipped)}, as no visit or anonymous`,
    rejected > 0 && `  Rejected  ${grouped(rejected)}; mend the file and import it again`,
  ]
    .filter(Boolean)
    .join('\n');
}

function summaryOfProperty({ name, values }: ImportedProperty): string {
  const named = values.slice(0, MAX_NAMED_VALUES).map(({ value, rows }) => `${value} (${grouped(rows)})`);
  const rest = values.length > named.length ? `, and ${values.length - named.length} more` : '';
  return `${name}: ${named.join(', ') || 'no value'}${rest}`;
}
