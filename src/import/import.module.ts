import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { ImportService } from './import.service';
import { RowRulesReader } from './rows/row.rules';
import { RejectionLog } from './trackers/rejection.log';
import { TrackerService } from './trackers/tracker.service';

@Module({
  imports: [StoreModule],
  providers: [ImportService, TrackerService, RowRulesReader, RejectionLog],
  exports: [ImportService, TrackerService],
})
export class ImportModule {}
