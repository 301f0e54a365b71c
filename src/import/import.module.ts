import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { ImportService } from './import.service';
import { RowRulesReader } from './rows/row.rules';

@Module({ imports: [StoreModule], providers: [ImportService, RowRulesReader], exports: [ImportService] })
export class ImportModule {}
