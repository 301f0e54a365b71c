import { MediaTypeError } from '../../errors';

export const MEDIA_TYPES = {
  csv: 'text/csv',
  ndjson: 'application/x-ndjson',
  json: 'application/json',
} as const;

export type ImportFormat = keyof typeof MEDIA_TYPES;
export const IMPORT_FORMATS = Object.keys(MEDIA_TYPES) as ImportFormat[];

/** The format and the charset that a Content-Type names. */
export function readContentType(contentType = ''): { format: ImportFormat; charset?: string } {
  const mediaType = contentType.split(';')[0]!.trim().toLowerCase();
  const format = IMPORT_FORMATS.find((known) => MEDIA_TYPES[known] === mediaType);
  if (!format) throw new MediaTypeError(`Content-Type must be ${Object.values(MEDIA_TYPES).join(' or ')}`);
  return { format, charset: /;\s*charset="?([^\s";]+)/i.exec(contentType)?.[1] };
}
