import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { UnavailableError } from '../../errors';
import type { Stretch } from '../../evaluator/bits';
import type { ShardKeys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import type { BitmapIn } from '../work/reader';
import type { Stamp, StoredStamp } from '../kinds/derived/snapshots';

const BEGIN = loadScript<null>(__dirname, 'begin-snapshot');
const WRITE = loadScript<1 | null>(__dirname, 'write-draft');
const PUBLISH = loadScript<1 | null>(__dirname, 'publish-snapshot');

/** Longer than any query may run. */
const BUILD_TTL_MS = 60_000;
const BYTES_PER_SCRIPT = 256 * 1024;
const MAX_ATTEMPTS = 3;
const EMPTY_BLOCK = Buffer.alloc(4096);

export interface Snapshot {
  name: string;
  bitmapIn: BitmapIn;
  stamp: Stamp;
}

/** Writes a set into a draft, which takes the snapshot's place in one step once it is whole. */
@Injectable()
export class SnapshotWriter {
  constructor(private readonly redis: RedisConnection) {}

  async write(shard: ShardKeys, snapshot: Snapshot, signal: AbortSignal): Promise<void> {
    try {
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (await this.attempt(shard, snapshot, signal)) return;
      }
      throw new UnavailableError('The snapshot was disturbed each time it was built; try again shortly');
    } catch (error) {
      // If this fails too, the keys expire. It is not awaited, since Redis may be frozen.
      void this.redis.run((client) => client.unlink(shard.draft(snapshot.name))).catch(() => undefined);
      throw error;
    }
  }

  private async attempt(
    shard: ShardKeys,
    { name, bitmapIn, stamp }: Snapshot,
    signal: AbortSignal,
  ): Promise<boolean> {
    const [draft, token] = [shard.draft(name), randomUUID()];
    signal.throwIfAborted();
    await this.redis.script(BEGIN, [shard.snapshots, ...draft], [name, token, BUILD_TTL_MS]);
    const bitmap = bitmapOf(await bitmapIn(shard));
    for (let start = 0; start < bitmap.length; start += BYTES_PER_SCRIPT) {
      signal.throwIfAborted();
      const args = [
        token,
        BUILD_TTL_MS,
        bitmap.length,
        start,
        bitmap.subarray(start, start + BYTES_PER_SCRIPT),
      ];
      if (!(await this.redis.script(WRITE, draft, args))) return false;
    }
    signal.throwIfAborted();
    const keys = [shard.snapshots, ...draft, shard.snapshot(name)];
    const stored: StoredStamp = { ...stamp, hasKey: bitmap.length > 0 };
    return (
      (await this.redis.script(PUBLISH, keys, [name, token, bitmap.length, JSON.stringify(stored)])) === 1
    );
  }
}

/** Ends with the last byte that holds a user. */
function bitmapOf(stretches: readonly Stretch[]): Buffer {
  const last = stretches.findLast(({ bytes }) => usedLength(bytes) > 0);
  const bitmap = Buffer.alloc(last ? last.start + usedLength(last.bytes) : 0);
  for (const { start, bytes } of stretches) {
    if (start < bitmap.length) bitmap.set(bytes.subarray(0, bitmap.length - start), start);
  }
  return bitmap;
}

/** Skips the empty end in blocks, since going through megabytes byte by byte would hold up logins. */
function usedLength(bytes: Uint8Array): number {
  let end = bytes.length;
  const { length } = EMPTY_BLOCK;
  while (end >= length && EMPTY_BLOCK.equals(bytes.subarray(end - length, end))) end -= length;
  return bytes.subarray(0, end).findLastIndex(Boolean) + 1;
}
