import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { RecordRemover } from '../store/work/remover';
import { RemovalService } from './removal.service';
import { UserEraser } from './user.eraser';

@Module({
  imports: [StoreModule],
  providers: [RemovalService, RecordRemover, UserEraser],
  exports: [RemovalService],
})
export class RemovalModule {}
