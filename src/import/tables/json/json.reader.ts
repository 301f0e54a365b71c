import { LIMITS } from '../../../config/limits';
import { InputError } from '../../../errors';
import { JsonTable } from '../json-table';
import { type Batch, batchOf, type ColumnChooser } from '../table';
import { type Entry, sampleOf } from './fields';
import { entriesOfLines } from './json.lines';
import { entriesOfList } from './json.list';

export async function* readJson(
  pieces: AsyncGenerator<string>,
  choose: ColumnChooser,
  format: 'json' | 'ndjson',
): AsyncGenerator<Batch> {
  let table: JsonTable | undefined;
  let rows = 0;
  for await (const entries of format === 'json' ? entriesOfEither(pieces) : entriesOfLines(pieces)) {
    const open = (table ??= tableOf(entries, choose, format));
    yield batchOf(
      open,
      entries.map((entry) => open.rowOf(entry)),
    );
    rows += entries.length;
    if (rows >= LIMITS.importRowsBeforeField) open.checkColumns();
  }
  table!.checkColumns();
}

function tableOf(head: Entry[], choose: ColumnChooser, format: 'json' | 'ndjson'): JsonTable {
  const sample = sampleOf(head);
  if (sample.length > 0) return new JsonTable(format, sample, choose);
  throw new InputError(head.length === 0 ? 'The file is empty' : 'The list must hold an object for each row');
}

/** Many exports have an object on each line although they are named `.json`, so the first character decides. */
async function* entriesOfEither(pieces: AsyncGenerator<string>): AsyncGenerator<Entry[]> {
  let start = '';
  while (start.trim() === '' && start.length <= LIMITS.importRowBytes) {
    const next = await pieces.next();
    if (next.done) break;
    start += next.value;
  }
  async function* whole(): AsyncGenerator<string> {
    yield start;
    yield* pieces;
  }
  try {
    yield* start.trimStart().startsWith('[') ? entriesOfList(whole()) : entriesOfLines(whole());
  } finally {
    await pieces.return(undefined);
  }
}
