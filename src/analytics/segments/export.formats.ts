import { stringify } from 'csv-stringify/sync';
import type { UserId } from '../../users/user-ids';

// Quotes keep the spaces around an id, which an import trims from unquoted cells.
export const TEXT_CELLS = { escape_formulas: true, quoted_match: /^\s|\s$|[;\t|\r\n]/ };

export const EXPORT_FORMATS = {
  csv: {
    mediaType: 'text/csv; charset=utf-8',
    header: 'user_id\n',
    rows: (ids: readonly UserId[]): string =>
      typeof ids[0] === 'number'
        ? `${ids.join('\n')}\n`
        : stringify(
            ids.map((id) => [id]),
            TEXT_CELLS,
          ),
  },
  ndjson: {
    mediaType: 'application/x-ndjson',
    header: '',
    rows: (ids: readonly UserId[]): string => ids.map((id) => `{"userId":${JSON.stringify(id)}}\n`).join(''),
  },
};

export type ExportFormat = keyof typeof EXPORT_FORMATS;
