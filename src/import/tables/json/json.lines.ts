import { InputError } from '../../../errors';
import type { Fields } from '../table';
import { type Block, blocksOf, checkRowSize, LINE_BREAK, openHead } from '../text.blocks';
import { type Entry, sampleOf } from './fields';

/** Reads one object from each line. */
export async function* entriesOfLines(pieces: AsyncIterable<string>): AsyncGenerator<Entry[]> {
  for await (const block of blocksOf(pieces)) {
    const entries = entriesOf(block);
    if (block.line === 1) openHead(block.text, () => checkHead(entries));
    yield entries;
  }
}

function checkHead(entries: Entry[]): void {
  if (sampleOf(entries).length > 0) return;
  throw new InputError(
    'The file must hold one JSON object on each line; if it is one list of objects, send it as application/json',
  );
}

function entriesOf({ text, line: firstLine }: Block): Entry[] {
  const entries: Entry[] = [];
  text.split(LINE_BREAK).forEach((untrimmed, index) => {
    const [json, line] = [untrimmed.trim(), firstLine + index];
    if (json === '') return;
    checkRowSize(json, line);
    const fields = objectOf(json);
    entries.push(fields ? { line, fields } : { line, message: 'The line must be one JSON object' });
  });
  return entries;
}

function objectOf(json: string): Fields | undefined {
  try {
    return json.startsWith('{') ? (JSON.parse(json) as Fields) : undefined;
  } catch {
    return undefined;
  }
}
