import { InputError } from '../../../errors';
import { CsvTable } from '../csv-table';
import { type Batch, batchOf, type ColumnChooser } from '../table';
import { blocksOf, openHead } from '../text';
import { findHeader, headerOfNames, linesOf } from './csv.header';

export async function* readCsv(
  pieces: AsyncIterable<string>,
  choose: ColumnChooser,
  names?: string,
): AsyncGenerator<Batch> {
  let table: CsvTable | undefined;
  for await (const block of blocksOf(pieces)) {
    table ??= openHead(block.text, () => open(block.text, choose, names));
    yield batchOf(table, table.rowsOf(block));
  }
  yield batchOf(table!, table!.lastFaults());
}

function open(head: string, choose: ColumnChooser, names?: string): CsvTable {
  const lines = linesOf(head);
  try {
    const header = names === undefined ? findHeader(lines, choose([])) : headerOfNames(names, lines);
    return new CsvTable(header, lines, choose);
  } catch (error) {
    if (!/^[\s[]*\{\s*"/.test(head)) throw error;
    const type = /^\s*\[/.test(head) ? 'json' : 'x-ndjson';
    throw new InputError(`The file holds JSON, not CSV; send it as application/${type}`);
  }
}
