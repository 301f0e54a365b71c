import type { Redis } from 'ioredis';
import type { Socket } from 'node:net';
import { clearTimeout, setTimeout } from '../timers';
import { REPLY_TIMEOUT_MS } from './client-options';
import { encodeCommand, openTwinSocket } from './twin-socket';

const READ_BUFFER_BYTES = 64 * 1024;
const LINE_END = '\r\n';

/** A value of RESP3. A map is the list of its names and values, and a number is its text. */
export type Reply = string | null | Error | Reply[];

interface Batch {
  replies: Reply[];
  length: number;
  deadline: NodeJS.Timeout;
  resolve: (replies: Reply[]) => void;
  reject: (error: Error) => void;
}

/** A RESP3 connection to a client's server, on which replies and pushes arrive in one order. Any error ends it. */
export class Resp3Socket {
  private readonly socket: Socket;
  private readonly batches: Batch[] = [];
  private isGreeted = false;

  constructor(
    node: Redis,
    private readonly onPush: (push: Reply[]) => void,
  ) {
    const parser = new ReplyParser((reply, isPush) => this.receive(reply, isPush));
    this.socket = openTwinSocket(node, READ_BUFFER_BYTES, (chunk) => parser.receive(chunk))
      .on('error', (error) => this.close(error))
      .on('close', () => this.close());
    this.socket.write(encodeCommand('hello', 3));
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  send(...commands: string[][]): Promise<Reply[]> {
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => this.close(new Error('no reply in time')), REPLY_TIMEOUT_MS);
      this.batches.push({ replies: [], length: commands.length, deadline, resolve, reject });
      if (this.isOpen) this.socket.write(commands.map((words) => encodeCommand(...words)).join(''));
      else this.close();
    });
  }

  close(reason = new Error('the connection was closed')): void {
    this.socket.destroy();
    for (const { deadline, reject } of this.batches.splice(0)) {
      clearTimeout(deadline);
      reject(reason);
    }
  }

  private receive(reply: Reply, isPush: boolean): void {
    if (isPush) return this.onPush(reply as Reply[]);
    if (reply instanceof Error) return this.close(reply);
    // The replies to AUTH and SELECT come before the one to HELLO.
    const batch = this.isGreeted ? this.batches[0] : undefined;
    this.isGreeted ||= Array.isArray(reply);
    if (!batch || batch.replies.push(reply) < batch.length) return;
    this.batches.shift();
    clearTimeout(batch.deadline);
    batch.resolve(batch.replies);
  }
}

interface OpenList {
  items: Reply[];
  length: number;
  isPush: boolean;
}

/** Reads RESP3, which ioredis does not speak, from the chunks of a socket. */
class ReplyParser {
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
