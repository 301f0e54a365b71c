import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { ImportService } from './import.service';

@Module({ imports: [StoreModule], providers: [ImportService], exports: [ImportService] })
export class ImportModule {}
