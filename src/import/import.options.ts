export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export const IMPORT_FORMATS = ['csv', 'ndjson'] as const;
export type ImportFormat = (typeof IMPORT_FORMATS)[number];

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
