import { JSONParser, TokenType } from '@streamparser/json';
import { LIMITS } from '../../../config/limits';
import { InputError, messageOf } from '../../../errors';
import { HEAD_LINES, rowTooLarge } from '../text';
import { type Entry, isFields } from './fields';

const AFTER_LINE_FEED = /(?<=\n)/;

/** Reads the objects of a list of any length. The first batch has at least `HEAD_LINES`, if the list has. */
export async function* entriesOfList(pieces: AsyncIterable<string>): AsyncGenerator<Entry[]> {
  const list = new ListParser();
  for await (const piece of pieces) {
    list.write(piece);
    if (list.isBroken) break;
    if (list.items >= HEAD_LINES) yield list.take();
  }
  list.end();
  yield list.take();
}

/** Gives each item of a list the line on which it begins, and refuses one that is too large. */
class ListParser {
  items = 0;
  isBroken = false;
  private readonly parser = new JSONParser({ paths: ['$.*'], keepStack: false, separator: '' });
  private readonly entries: Entry[] = [];
  private line = 1;
  private depth = 0;
  private itemLine = 1;
  /** How much was read since a piece last completed an item. */
  private openBytes = 0;

  constructor() {
    this.parser.onToken = ({ token }) => {
      if (this.depth <= 1) this.itemLine = this.line;
      if (this.depth === 0 && token !== TokenType.LEFT_BRACKET) throw new Error('text follows the list');
      if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) this.depth++;
      if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.depth--;
    };
    this.parser.onValue = ({ value: fields }) => {
      const [line, item] = [this.itemLine, ++this.items];
      this.entries.push(
        isFields(fields) ? { line, item, fields } : { line, item, message: 'The item must be an object' },
      );
      this.openBytes = 0;
    };
  }

  write(piece: string): void {
    const { items } = this;
    try {
      for (const text of piece.split(AFTER_LINE_FEED)) {
        this.parser.write(text);
        if (text.endsWith('\n')) this.line++;
      }
    } catch (error) {
      return this.fail(messageOf(error));
    }
    if (this.items === items) this.openBytes += Buffer.byteLength(piece);
    if (this.openBytes > LIMITS.importRowBytes) throw rowTooLarge(this.itemLine);
  }

  end(): void {
    if (!this.isBroken && this.depth > 0) this.fail('the list is never closed');
  }

  take(): Entry[] {
    return this.entries.splice(0);
  }

  private fail(cause: string): void {
    const { line, items } = this;
    if (items === 0) throw new InputError(`The file is not JSON, on line ${line}: ${cause}`);
    const message = `The file is not JSON from here on, so the rest was not read: ${cause}`;
    this.entries.push({ line, item: items + 1, message });
    this.isBroken = true;
  }
}
