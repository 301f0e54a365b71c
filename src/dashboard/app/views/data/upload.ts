import { ApiError, type CallOptions, type Input, type Reply } from '../../../../client';
import { api } from '../../service/api';
import type { Labels } from '../../service/form-words';

export type Receipt = Reply<'importFile'> | Reply<'importTraits'>;

/** The form's fields, each named as the API's parameter. */
export type Fields = Partial<
  Record<
    | 'event'
    | 'userColumn'
    | 'timeColumn'
    | 'eventColumn'
    | 'propertyColumns'
    | 'timeZone'
    | 'header'
    | 'encoding'
    | 'columns'
    | 'trait'
    | 'value',
    string
  >
> &
  Pick<Input<'importFile'>, 'dateOrder'>;

/** How a file is to be read. */
export interface Options {
  holds: 'events' | 'traits' | 'members';
  /** Empty, to go by the file's name. */
  format: '' | 'csv' | 'json';
  fields: Fields;
}

export interface Upload extends Options {
  file: File;
}

/** The text fields that apply to each kind of file, with their labels. */
export const TEXT_FIELDS: Record<Options['holds'], Partial<Record<keyof Fields, string>>> = {
  events: {
    event: 'Event of rows without one',
    userColumn: 'User column',
    timeColumn: 'Time column',
    eventColumn: 'Event column',
    propertyColumns: 'Property columns, with commas',
    timeZone: 'Time zone',
    header: 'Header, if it has none',
    encoding: 'Encoding',
  },
  traits: {
    columns: 'Trait columns, with commas',
    userColumn: 'User column',
    header: 'Header, if it has none',
    encoding: 'Encoding',
  },
  members: {
    trait: 'Trait',
    value: 'Value',
    userColumn: 'User column',
    header: 'Header, if it has none',
    encoding: 'Encoding',
  },
};

export const DATE_ORDER = 'Date order';

/** What the service's messages call each field, on the page. */
export const LABELS: Labels = {
  ...TEXT_FIELDS.events,
  ...TEXT_FIELDS.traits,
  ...TEXT_FIELDS.members,
  dateOrder: DATE_ORDER,
};

/** Whether the fields that this kind of file needs are filled in. */
export function isComplete({ holds, fields }: Options): boolean {
  if (holds === 'members') return Boolean(fields.trait?.trim() && fields.value?.trim());
  return holds === 'events' || namesIn(fields.columns) !== undefined;
}

/** A file with some bad rows is still read, so its report is a reply and no failure. */
export async function send(upload: Upload, dryRun: boolean, options?: CallOptions): Promise<Receipt> {
  try {
    return await post(upload, dryRun, options);
  } catch (error) {
    if (error instanceof ApiError && error.status === 422) return error.body as Receipt;
    throw error;
  }
}

function post(
  { file, holds, format, fields: typed }: Upload,
  dryRun: boolean,
  options?: CallOptions,
): Promise<Receipt> {
  const fields: Fields = Object.fromEntries(
    Object.entries<string | undefined>(typed).map(([name, text]) => [name, text?.trim() || undefined]),
  );
  const common = {
    ...bodyOf(file, format),
    userColumn: fields.userColumn,
    header: fields.header,
    encoding: fields.encoding,
    dryRun,
  };
  const { event, timeColumn, eventColumn, timeZone, dateOrder, trait, value } = fields;
  if (holds === 'members') return api.importTraits({ ...common, trait, value }, options);
  if (holds === 'traits') return api.importTraits({ ...common, columns: namesIn(fields.columns) }, options);
  const propertyColumns = namesIn(fields.propertyColumns);
  return api.importFile(
    { ...common, event, timeColumn, eventColumn, propertyColumns, timeZone, dateOrder },
    options,
  );
}

function namesIn(list?: string): string[] | undefined {
  const names = list?.split(',').flatMap((name) => name.trim() || []);
  return names?.length ? names : undefined;
}

/** By default the name tells the format, as it does on the command line. The type of JSON covers NDJSON too. */
function bodyOf(
  file: File,
  format: Upload['format'],
): Pick<Input<'importFile'>, 'file' | 'contentType' | 'contentEncoding'> {
  const [, json, gzip] = /(\.(?:nd)?json|\.jsonl)?(\.gz)?$/i.exec(file.name)!;
  const isJson = format ? format === 'json' : json;
  return {
    file,
    contentType: isJson ? 'application/json' : 'text/csv',
    contentEncoding: gzip ? 'gzip' : undefined,
  };
}
