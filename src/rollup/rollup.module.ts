import { type DynamicModule, Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { StoreModule } from '../store';
import { RollupScheduler } from './rollup-scheduler';
import { RollupService } from './rollup.service';
import { SnapshotModule } from './snapshot.module';

@Module({
  imports: [StoreModule, SnapshotModule],
  providers: [RollupService],
  exports: [RollupService],
})
export class RollupModule {
  /** With the schedule, for a process that stays. */
  static scheduled(): DynamicModule {
    return { module: RollupModule, imports: [ScheduleModule.forRoot()], providers: [RollupScheduler] };
  }
}
