import { InputError, messageOf, quoted } from '../../../errors';
import type { Fields } from '../table';
import { type Block, blocksOf, checkRowSize, LINE_BREAK, openHead } from '../text';
import { type Entry, sampleOf } from './fields';

/** Reads one object from each line. */
export async function* entriesOfLines(pieces: AsyncIterable<string>): AsyncGenerator<Entry[]> {
  for await (const block of blocksOf(pieces)) {
    const entries = entriesOf(block);
    if (block.line === 1) openHead(block.text, () => checkHead(block.text, entries));
    yield entries;
  }
}

function checkHead(head: string, entries: Entry[]): void {
  if (sampleOf(entries).length > 0) return;
  const advice = 'if it is one list of objects, send it as application/json';
  const [first] = entries;
  // Python writes NaN for an empty cell, which can spoil every line.
  const cause =
    first && 'message' in first && head.trimStart().startsWith('{"')
      ? `. Line ${first.line}: ${first.message}`
      : `; ${advice}`;
  throw new InputError(`The file must hold one JSON object on each line${cause}`);
}

function entriesOf({ text, line: firstLine }: Block): Entry[] {
  const entries: Entry[] = [];
  text.split(LINE_BREAK).forEach((untrimmed, index) => {
    const [json, line] = [untrimmed.trim(), firstLine + index];
    if (json === '') return;
    checkRowSize(json, line);
    entries.push(entryOf(json, line));
  });
  return entries;
}

function entryOf(json: string, line: number): Entry {
  const rule = 'The line must be one JSON object';
  if (!json.startsWith('{')) return { line, message: `${rule}, not ${quoted(json)}` };
  try {
    return { line, fields: JSON.parse(json) as Fields };
  } catch (error) {
    return { line, message: `${rule}: ${messageOf(error)}` };
  }
}
