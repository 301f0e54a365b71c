import { Module, type OnModuleInit } from '@nestjs/common';
import { BitmapModule } from '../bitmap/bitmap.module';
import { UsersModule } from '../users/users.module';
import { Catalog } from './catalog';
import { DayKeys } from './day.keys';
import { DayWriter } from './day.writer';
import { ExistingKeys } from './existing.keys';
import { FormatRecord } from './format.record';
import { Housekeeper } from './housekeeper';
import { RecordRemover } from './record.remover';
import { RollupJournal } from './rollup.journal';
import { RollupLock } from './rollup.lock';
import { RollupStore } from './rollup.store';
import { SetReader } from './set.reader';
import { Shards } from './shards';
import { SourceBinder } from './source.binder';
import { Summaries } from './summaries';
import { UserEraser } from './user.eraser';
import { UserReader } from './user.reader';
import { VisitRecorder } from './visit.recorder';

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
  imports: [BitmapModule, UsersModule],
  providers: [...OFFERED, DayKeys, DayWriter, ExistingKeys, FormatRecord, SourceBinder],
  exports: [...OFFERED, BitmapModule, UsersModule],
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
