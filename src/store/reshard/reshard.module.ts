import { Module } from '@nestjs/common';
import { BitmapModule } from '../../bitmap/bitmap.module';
import { DictionaryEntries } from '../../users/dictionary.entries';
import { UsersModule } from '../../users/users.module';
import { Catalog } from '../catalog';
import { DayWriter } from '../day.writer';
import { ExistingKeys } from '../existing.keys';
import { FormatRecord } from '../format.record';
import { RollupLock } from '../rollup.lock';
import { Shards } from '../shards';
import { DestinationGuard } from './destination.guard';
import { DictionaryCopier } from './dictionary.copier';
import { FlatSource } from './flat.source';
import { ShardedCopy } from './sharded.copy';

/** Either end of a copy. It does without `StoreModule`, whose start would mark the destination as servable. */
@Module({
  imports: [BitmapModule, UsersModule],
  providers: [
    Catalog,
    DayWriter,
    DestinationGuard,
    DictionaryCopier,
    DictionaryEntries,
    ExistingKeys,
    FlatSource,
    FormatRecord,
    RollupLock,
    ShardedCopy,
    Shards,
  ],
})
export class ReshardModule {}
