import { Injectable } from '@nestjs/common';
import type { Redis } from 'ioredis';
import pMap from 'p-map';
import { chunksOf } from '../lists';
import { RedisConnection } from './connection';
import { loadScript } from './script';
import { type FieldVisitor, SliceChannel, type SliceRequest } from './slices';
import { hasPeer } from './twin-socket';

const READ_SLICES = loadScript<Buffer[]>(__dirname, 'read-slices');

/** More would take milliseconds to send, and again to receive. */
const SLICES_AT_ONCE = 2_000;

/** Few, because a login's reply queues behind these reads on the shared connection. */
const SHARED_READS_AT_ONCE = { concurrency: 8 };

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
    const keys = requests.map(({ key }) => key);
    const ranges = requests.flatMap(({ start, into }) => [start, start + into.length - 1]);
    const slices = await this.redis.binaryScript(READ_SLICES, keys, ranges);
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
