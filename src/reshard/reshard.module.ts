import { Module } from '@nestjs/common';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { LayoutModule } from '../layout/layout.module';
import { Catalog } from '../store/catalog/catalog';
import { ExistingKeys } from '../store/catalog/existing.keys';
import { FormatRecord } from '../store/catalog/format.record';
import { Shards } from '../store/catalog/shards';
import { DayWriter } from '../store/days/day.writer';
import { RollupLock } from '../store/rollups/rollup.lock';
import { DictionaryEntries } from '../users/dictionary.entries';
import { UsersModule } from '../users/users.module';
import { DestinationGuard } from './destination.guard';
import { DictionaryCopier } from './dictionary.copier';
import { FlatSource } from './flat.source';
import { ShardedCopy } from './sharded.copy';

/** Either end of a copy. It does without `StoreModule`, whose start would mark the destination as servable. */
@Module({
  imports: [EvaluatorModule, LayoutModule, UsersModule],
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
