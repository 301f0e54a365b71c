import { Injectable } from '@nestjs/common';
import type { Erasure } from '../erasure/erasure';
import type { StoredKind } from '../stored.kind';
import { ROLLUP_NAMES } from './rollup.definition';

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
