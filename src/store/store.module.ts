import { Module, type OnModuleInit } from '@nestjs/common';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { UsersModule } from '../users/users.module';
import { Catalog } from './catalog/catalog';
import { DayKeys } from './days/day.keys';
import { DayWriter } from './days/day.writer';
import { ExistingKeys } from './catalog/existing.keys';
import { FormatRecord } from './catalog/format.record';
import { Housekeeper } from './catalog/housekeeper';
import { RecordRemover } from '../removal/record.remover';
import { RollupJournal } from './rollups/rollup.journal';
import { RollupLock } from './rollups/rollup.lock';
import { RollupStore } from './rollups/rollup.store';
import { SetReader } from './query/set.reader';
import { Shards } from './catalog/shards';
import { SourceBinder } from './query/source.binder';
import { Summaries } from './summaries/summaries';
import { UserEraser } from '../removal/user.eraser';
import { UserReader } from './query/user.reader';
import { VisitRecorder } from './days/visit.recorder';

const OFFERED = [
  Catalog,
  Housekeeper,
  RecordRemover,
  RollupJournal,
  RollupLock,
  RollupStore,
  SetReader,
  Shards,
  Summaries,
  UserEraser,
  UserReader,
  VisitRecorder,
];

@Module({
  imports: [EvaluatorModule, UsersModule],
  providers: [...OFFERED, DayKeys, DayWriter, ExistingKeys, FormatRecord, SourceBinder],
  exports: [...OFFERED, EvaluatorModule, UsersModule],
})
export class StoreModule implements OnModuleInit {
  constructor(
    private readonly format: FormatRecord,
    private readonly housekeeper: Housekeeper,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.format.checkAtStart();
    await this.housekeeper.adopt();
  }
}
