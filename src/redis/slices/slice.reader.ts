import { Injectable } from '@nestjs/common';
import type { Redis } from 'ioredis';
import pMap from 'p-map';
import { RedisConnection } from '../redis.connection';
import { SliceChannel, type SliceRequest } from './slice.channel';
import { hasPeer } from './twin.socket';

/** Few, because a login's reply queues behind these reads on the shared connection. */
const SHARED_READS_AT_ONCE = { concurrency: 8 };

/** Fetches slices of bitmaps from their masters. */
@Injectable()
export class SliceReader {
  private readonly channels = new WeakMap<Redis, SliceChannel>();

  constructor(private readonly redis: RedisConnection) {}

  /** Fills the requests, whose keys share a Cluster slot. Returns how many bytes each got. */
  async read(requests: readonly SliceRequest[]): Promise<number[]> {
    const master = requests[0] && this.redis.masterOf(requests[0].key);
    const lengths = master && hasPeer(master) ? await this.channelTo(master).read(requests) : undefined;
    return lengths ?? pMap(requests, (request) => this.readShared(request), SHARED_READS_AT_ONCE);
  }

  private channelTo(master: Redis): SliceChannel {
    if (!this.channels.get(master)?.isOpen) this.channels.set(master, new SliceChannel(master));
    return this.channels.get(master)!;
  }

  /** The client follows a Cluster's redirections, and turns a refusal into its error. */
  private async readShared({ key, start, into }: SliceRequest): Promise<number> {
    const slice = await this.redis.run((client) =>
      client.getrangeBuffer(key, start, start + into.length - 1),
    );
    return slice.copy(into);
  }
}
