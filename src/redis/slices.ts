import { Injectable } from '@nestjs/common';
import type { Redis } from 'ioredis';
import type { Socket } from 'node:net';
import pMap from 'p-map';
import { chunksOf } from '../lists';
import { REPLY_TIMEOUT_MS } from './client-options';
import { batchWrites, RedisConnection } from './connection';
import { redisUnavailable } from './redis-errors';
import { loadScripts } from './script';
import { encodeCommand, hasPeer, openTwinSocket } from './twin-socket';
import lua from './slices.lua';

const SCRIPTS = loadScripts<{ readTogether: Buffer[] }>(lua);

/** More would take milliseconds to send, and again to receive. */
const SLICES_AT_ONCE = 2_000;

/** Few, because the recording of visits queues behind these reads on the shared connection. */
const SHARED_READS_AT_ONCE = { concurrency: 8 };

const READ_BUFFER_BYTES = 256 * 1024;
const NEWLINE = 10;

/** Asks for as many bytes of a key as fit `into`, which must not be empty. */
export interface SliceRequest {
  key: string;
  start: number;
  into: Uint8Array;
}

/** Gets the value of the field at `index`, in memory that the next value overwrites. It must not throw. */
type FieldVisitor = (index: number, value: Uint8Array) => void;

/** Fetches slices of bitmaps, and large fields of hashes, from their masters. */
@Injectable()
export class SliceReader {
  private readonly channels = new WeakMap<Redis, SliceChannel>();

  constructor(private readonly redis: RedisConnection) {}

  /** Fills the requests, whose keys share a Cluster slot. Returns how many bytes each got. */
  async read(requests: readonly SliceRequest[]): Promise<number[]> {
    const lengths: number[] = [];
    for (const some of chunksOf(requests, SLICES_AT_ONCE)) {
      const read = await this.channelFor(some)?.read(some);
      lengths.push(
        ...(read ?? (await pMap(some, (request) => this.readShared(request), SHARED_READS_AT_ONCE))),
      );
    }
    return lengths;
  }

  /** As `read`, but no write falls between the slices. */
  async readTogether(requests: readonly SliceRequest[]): Promise<number[]> {
    const lengths = await this.channelFor(requests)?.read(requests, { isTransaction: true });
    if (lengths) return lengths;
    const slices = await this.redis.binaryScript(
      SCRIPTS.readTogether,
      { bitmaps: requests.map(({ key }) => key) },
      {
        firstBytes: requests.map(({ start }) => start),
        lastBytes: requests.map(({ start, into }) => start + into.length - 1),
      },
    );
    return slices.map((slice, index) => slice.copy(requests[index]!.into));
  }

  /** Visits those of one or more fields that exist. After a redirection, some may come twice. */
  async readFields(key: string, fields: readonly string[], visit: FieldVisitor): Promise<void> {
    if (await this.channelFor([{ key }])?.readFields(key, fields, visit)) return;
    const values = await this.redis.run((client) => client.hmgetBuffer(key, ...fields));
    values.forEach((value, index) => value && visit(index, value));
  }

  private channelFor([first]: readonly { key: string }[]): SliceChannel | undefined {
    const master = first && this.redis.masterOf(first.key);
    if (!master || !hasPeer(master)) return undefined;
    if (!this.channels.get(master)?.isOpen) this.channels.set(master, new SliceChannel(master));
    return this.channels.get(master);
  }

  /** The client follows a Cluster's redirections, and turns a refusal into its error. */
  private async readShared({ key, start, into }: SliceRequest): Promise<number> {
    const slice = await this.redis.run((client) =>
      client.getrangeBuffer(key, start, start + into.length - 1),
    );
    return slice.copy(into);
  }
}

/** Some values that are awaited. */
interface Values {
  count: number;
  placeOf: (index: number, length: number) => Uint8Array;
  visit?: FieldVisitor;
}

interface Batch extends Values {
  lengths: number[];
  resolve: (lengths: number[] | undefined) => void;
  reject: (error: Error) => void;
}

/**
 * Runs GETRANGE and HMGET on a socket of its own, into memory that the caller reuses. ioredis allocates each
 * byte of a reply twice, and collecting that slows reports (docs/performance.md) and holds up visits.
 * At an error or a redirection it closes, and the caller repeats the reads through ioredis.
 */
export class SliceChannel {
  private readonly socket: Socket;
  private readonly batches: Batch[] = [];
  private line = '';
  /** Where the rest of the reply under way belongs. */
  private unfilled?: Uint8Array;
  private place: Uint8Array = new Uint8Array();
  private fieldBuffer = new Uint8Array();

  constructor(node: Redis) {
    const close = (): void => this.close();
    const followLoss = (): void => this.fail('the connection was lost midway');
    // The client's connection ends at a failover, after which this server may be a stale one.
    const firstSocket = node.stream.once('close', followLoss);
    this.socket = openTwinSocket(node, READ_BUFFER_BYTES, (chunk) => this.receive(chunk))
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
    const commands = requests.map(({ key, start, into }) =>
      encodeCommand('getrange', key, start, start + into.length - 1),
    );
    const all = isTransaction ? [encodeCommand('multi'), ...commands, encodeCommand('exec')] : commands;
    const placeOf = (index: number, length: number): Uint8Array => requests[index]!.into.subarray(0, length);
    return this.send(all.join(''), { count: requests.length, placeOf });
  }

  /** Visits those of one or more fields that exist, as they arrive. Resolves as `read` does. */
  readFields(key: string, fields: readonly string[], visit: FieldVisitor): Promise<number[] | undefined> {
    const placeOf = (_: number, length: number): Uint8Array => {
      if (length > this.fieldBuffer.length) this.fieldBuffer = new Uint8Array(2 * length);
      return this.fieldBuffer.subarray(0, length);
    };
    return this.send(encodeCommand('hmget', key, ...fields), { count: fields.length, placeOf, visit });
  }

  private send(commands: string, values: Values): Promise<number[] | undefined> {
    return new Promise((resolve, reject) => {
      this.batches.push({ ...values, lengths: [], resolve, reject });
      batchWrites(this.socket);
      this.socket.write(commands);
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

  /** A value comes as a line `$<length>`, its bytes, and an empty line. A missing one is the line `$-1`. */
  private endLine(): void {
    const line = this.line.trimEnd();
    this.line = '';
    // A transaction or a list adds these lines around its values.
    if (line === '+OK' || line === '+QUEUED' || /^\*\d+$/.test(line)) return;
    const [batch] = this.batches;
    if (batch && /^\$\d+$/.test(line)) {
      this.unfilled = this.place = batch.placeOf(batch.lengths.length, Number(line.slice(1)));
    } else if (batch && (line === '' || line === '$-1')) {
      if (line === '') batch.visit?.(batch.lengths.length, this.place);
      batch.lengths.push(line === '' ? this.place.length : 0);
      if (batch.lengths.length === batch.count) this.batches.shift()!.resolve(batch.lengths);
    } else {
      this.close();
    }
  }
}
