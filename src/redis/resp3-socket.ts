import type { Redis } from 'ioredis';
import type { Socket } from 'node:net';
import { REPLY_TIMEOUT_MS } from './client-options';
import { type Reply, ReplyParser } from './tracking/reply.parser';
import { encodeCommand, openTwinSocket } from './twin-socket';

const READ_BUFFER_BYTES = 64 * 1024;

interface Batch {
  replies: Reply[];
  length: number;
  deadline: NodeJS.Timeout;
  resolve: (replies: Reply[]) => void;
  reject: (error: Error) => void;
}

/** A RESP3 connection to a client's server, on which replies and pushes arrive in one order. Any error ends it. */
export class TrackingSocket {
  private readonly socket: Socket;
  private readonly batches: Batch[] = [];
  private isGreeted = false;

  constructor(
    node: Redis,
    private readonly onPush: (push: Reply[]) => void,
  ) {
    const parser = new ReplyParser((reply, isPush) => this.receive(reply, isPush));
    const buffer = Buffer.alloc(READ_BUFFER_BYTES);
    const callback = (bytes: number): boolean => {
      parser.receive(buffer.subarray(0, bytes));
      return true;
    };
    this.socket = openTwinSocket(node, { buffer, callback })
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
