import { Injectable } from '@nestjs/common';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import type { Erasure } from '../base/fence';
import { SavedSegments } from '../kinds/saved-segments';
import type { StoredKind } from '../kinds/kind';

const NOTE_ERASURE = loadScript<null>(__dirname, 'note-erasure');

/** No question binds a snapshot, and they are built again after a copy. */
@Injectable()
export class SnapshotKind implements StoredKind {
  constructor(
    private readonly redis: RedisConnection,
    private readonly saved: SavedSegments,
  ) {}

  /**
   * Runs after the kinds that questions read. A build that began earlier is told of the users, or
   * has published its snapshot before that is cleared; one that begins later finds them gone.
   */
  async erase(erasure: Erasure): Promise<void> {
    const wanted = (await this.saved.rollups()).map(({ name }) => name);
    for (const shard of erasure.shards) {
      // Either list is enough, if the other is lost.
      const listed = await this.redis.run((client) => client.hkeys(shard.snapshots));
      const names = [...new Set([...wanted, ...listed])];
      for (const name of names) {
        await this.redis.script(NOTE_ERASURE, [shard.erasing, ...shard.draft(name)], erasure.bitsIn(shard));
      }
      await erasure.clear(
        shard,
        names.map((name) => shard.snapshot(name)),
      );
    }
  }
}
