import type { Socket } from 'node:net';
import type { Redis } from 'ioredis';
import { REPLY_TIMEOUT_MS } from '../links/client-options';
import { redisUnavailable } from '../redis.errors';
import { batchWrites } from '../write.batching';
import { encodeCommand, openTwinSocket } from './twin.socket';

const READ_BUFFER_BYTES = 256 * 1024;
const NEWLINE = 10;

/** Asks for as many bytes of a key as fit `into`, which must not be empty. */
export interface SliceRequest {
  key: string;
  start: number;
  into: Uint8Array;
}

interface Batch {
  requests: readonly SliceRequest[];
  lengths: number[];
  resolve: (lengths: number[] | undefined) => void;
  reject: (error: Error) => void;
}

/**
 * Runs GETRANGE on a socket of its own, into memory that the caller reuses. ioredis allocates each
 * byte of a reply twice, and collecting that slows reports (docs/performance.md) and stalls logins.
 * At an error or a redirection it closes, and the caller repeats the reads through ioredis.
 */
export class SliceChannel {
  private readonly socket: Socket;
  private readonly batches: Batch[] = [];
  private line = '';
  /** Where the rest of the reply under way belongs. */
  private unfilled?: Uint8Array;

  constructor(node: Redis) {
    const buffer = Buffer.alloc(READ_BUFFER_BYTES);
    const callback = (bytes: number): boolean => {
      this.receive(buffer.subarray(0, bytes));
      return true;
    };
    const close = (): void => this.close();
    const followLoss = (): void => this.fail('the connection was lost midway');
    // The client's connection ends at a failover, after which this server may be a stale one.
    const firstSocket = node.stream.once('close', followLoss);
    this.socket = openTwinSocket(node, { buffer, callback })
      .on('error', close)
      .on('close', () => {
        firstSocket.off('close', followLoss);
        close();
      })
      // This also ends a channel that is no longer used.
      .setTimeout(REPLY_TIMEOUT_MS, () => this.fail('no reply in time'));
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  /** How many bytes each of one or more requests got; undefined if the channel closed first. */
  read(requests: readonly SliceRequest[], { isTransaction = false } = {}): Promise<number[] | undefined> {
    return new Promise((resolve, reject) => {
      this.batches.push({ requests, lengths: [], resolve, reject });
      const commands = requests.map(({ key, start, into }) =>
        encodeCommand('getrange', key, start, start + into.length - 1),
      );
      const all = isTransaction ? [encodeCommand('multi'), ...commands, encodeCommand('exec')] : commands;
      batchWrites(this.socket);
      this.socket.write(all.join(''));
    });
  }

  /** Fails the reads, since repeating them through ioredis would wait for the same server again. */
  private fail(reason: string): void {
    for (const { reject } of this.batches.splice(0)) reject(redisUnavailable(reason));
    this.close();
  }

  private close(): void {
    this.socket.destroy();
    for (const { resolve } of this.batches.splice(0)) resolve(undefined);
  }

  private receive(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && this.isOpen;) {
      if (this.unfilled?.length) {
        const copied = chunk.copy(this.unfilled, 0, at);
        this.unfilled = this.unfilled.subarray(copied);
        at += copied;
      } else {
        const end = chunk.indexOf(NEWLINE, at) + 1;
        this.line += chunk.toString('latin1', at, end || chunk.length);
        if (!end) return;
        this.endLine();
        at = end;
      }
    }
  }

  /** A slice comes as a line `$<length>`, its bytes, and an empty line. */
  private endLine(): void {
    const line = this.line.trimEnd();
    this.line = '';
    // A transaction adds these lines around its slices.
    if (line === '+OK' || line === '+QUEUED' || /^\*\d+$/.test(line)) return;
    const [batch] = this.batches;
    if (batch && /^\$\d+$/.test(line)) {
      const length = Number(line.slice(1));
      this.unfilled = batch.requests[batch.lengths.length]!.into.subarray(0, length);
      batch.lengths.push(length);
    } else if (batch && line === '') {
      if (batch.lengths.length === batch.requests.length) this.batches.shift()!.resolve(batch.lengths);
    } else {
      this.close();
    }
  }
}
