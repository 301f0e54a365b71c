import { setImmediate as nextTurn } from 'node:timers/promises';
import { stringify } from 'csv-stringify/sync';
import { chunksOf } from '../../lists';
import { Download } from '../../operations/download';
import { EXPORT_FORMATS, TEXT_CELLS } from '../segments/export.formats';
import type { Group } from './groups/group.dto';
import type { Report } from './report';

/** Few enough that logins are served between the pieces of a large table. */
const ROWS_PER_PIECE = 500;

/** A report as one flat table. With groups, it has no rows for the total, so that a column can be summed. */
export function csvOf<Lists>(
  { name, columns, rowsOf }: Report<unknown, Lists>,
  reply: Lists & { breakdown?: (Group & Lists)[] },
): Download {
  const { breakdown } = reply;
  const header = breakdown ? ['kind', 'value', ...columns] : columns;
  const options = { ...TEXT_CELLS, columns: header, cast: { boolean: String } };

  async function* pieces(): AsyncGenerator<string> {
    yield `${header.join()}\n`;
    for (const part of breakdown ?? [reply]) {
      const { kind, value } = part as Partial<Group>;
      for (const rows of chunksOf(rowsOf(part), ROWS_PER_PIECE)) {
        await nextTurn();
        yield stringify(
          rows.map((row) => ({ kind, value, ...row })),
          options,
        );
      }
    }
  }
  return new Download(EXPORT_FORMATS.csv.mediaType, pieces(), `${name}.csv`);
}
