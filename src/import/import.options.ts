import { MediaTypeError } from '../errors';

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export const IMPORT_FORMATS = ['csv', 'ndjson'] as const;
export type ImportFormat = (typeof IMPORT_FORMATS)[number];

export const MEDIA_TYPES: Record<ImportFormat, string> = { csv: 'text/csv', ndjson: 'application/x-ndjson' };

/** The format and the encoding that a Content-Type names. */
export function readContentType(contentType = ''): Pick<ImportOptions, 'format' | 'encoding'> {
  const mediaType = contentType.split(';')[0]!.trim().toLowerCase();
  const format = IMPORT_FORMATS.find((known) => MEDIA_TYPES[known] === mediaType);
  if (!format) throw new MediaTypeError(`Content-Type must be ${Object.values(MEDIA_TYPES).join(' or ')}`);
  return { format, encoding: /;\s*charset="?([^\s";]+)/i.exec(contentType)?.[1] };
}

export interface ColumnOptions {
  userColumn?: string;
  timeColumn?: string;
  /** Empty, to ignore a column that only looks like the event's. */
  eventColumn?: string;
}

export interface ImportOptions extends ColumnOptions {
  format: ImportFormat;
  encoding?: string;
  /** For rows that name none. */
  event?: string;
  dateOrder?: DateOrder;
  /** The zone of times that have no offset. */
  timeZone?: string;
  dryRun?: boolean;
}
