import { Injectable } from '@nestjs/common';
import type { Erasure } from '../base/fence';
import type { StoredKind } from '../kinds/kind';
import { ROLLUP_NAMES } from '../../sets/rollups';

/** The two built-in rollups. No question binds them, and they are built again after a copy. */
@Injectable()
export class RollupKind implements StoredKind {
  async erase(erasure: Erasure): Promise<void> {
    for (const shard of erasure.shards) {
      await erasure.clear(
        shard,
        ROLLUP_NAMES.map((name) => shard.rollup(name)),
      );
    }
  }
}
