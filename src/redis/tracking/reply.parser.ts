/** A value of RESP3. A map is the list of its names and values, and a number is its text. */
export type Reply = string | null | Error | Reply[];

interface OpenList {
  items: Reply[];
  length: number;
  isPush: boolean;
}

const LINE_END = '\r\n';

/** Reads RESP3, which ioredis does not speak, from the chunks of a socket. */
export class ReplyParser {
  private unread = Buffer.alloc(0);
  private readonly openLists: OpenList[] = [];

  /** A push is a message that answers no command. */
  constructor(private readonly deliver: (reply: Reply, isPush: boolean) => void) {}

  receive(chunk: Buffer): void {
    const bytes = Buffer.concat([this.unread, chunk]);
    let at = 0;
    for (let next = this.readFrom(bytes, at); next; next = this.readFrom(bytes, at)) at = next;
    this.unread = bytes.subarray(at);
  }

  /** Reads one value, or the head of a list. Returns where the next begins, or undefined if bytes are missing. */
  private readFrom(bytes: Buffer, start: number): number | undefined {
    const lineEnd = bytes.indexOf(LINE_END, start);
    if (lineEnd < 0) return undefined;
    const [type, line] = [String.fromCharCode(bytes[start]!), bytes.toString('utf8', start + 1, lineEnd)];
    const next = lineEnd + LINE_END.length;
    if ('$='.includes(type)) {
      const end = next + Number(line);
      if (end + LINE_END.length > bytes.length) return undefined;
      this.add(bytes.toString('utf8', next, end));
      return end + LINE_END.length;
    }
    if ('*~%>'.includes(type)) {
      const length = Number(line) * (type === '%' ? 2 : 1);
      if (length > 0) this.openLists.push({ items: [], length, isPush: type === '>' });
      else this.add([]);
    } else {
      this.add(type === '-' ? new Error(line) : type === '_' ? null : line);
    }
    return next;
  }

  private add(reply: Reply, isPush = false): void {
    const list = this.openLists.at(-1);
    if (!list) return this.deliver(reply, isPush);
    if (list.items.push(reply) < list.length) return;
    this.openLists.pop();
    this.add(list.items, list.isPush);
  }
}
