import { stringify } from 'csv-stringify/sync';
import { Download } from '../../operations/download';
import { EXPORT_FORMATS, TEXT_CELLS } from '../segments/export.formats';
import type { Group } from './group.dto';
import type { Report } from './report';

/** A report as one flat table. With groups, it has their rows and none for the total, so that a column can be summed. */
export function csvOf<Lists>(
  { name, columns, rowsOf }: Report<unknown, Lists>,
  reply: Lists & { breakdown?: (Group & Lists)[] },
): Download {
  const { breakdown } = reply;
  const rows =
    breakdown?.flatMap((group) =>
      rowsOf(group).map((row) => ({ kind: group.kind, value: group.value, ...row })),
    ) ?? rowsOf(reply);
  const text = stringify(rows, {
    ...TEXT_CELLS,
    header: true,
    columns: breakdown ? ['kind', 'value', ...columns] : columns,
    cast: { boolean: String },
  });
  return new Download(EXPORT_FORMATS.csv.mediaType, [text], `${name}.csv`);
}
