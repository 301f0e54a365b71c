import { Module } from '@nestjs/common';
import { StoreModule } from '../store';
import { RemovalService } from './removal.service';

@Module({
  imports: [StoreModule],
  providers: [RemovalService],
  exports: [RemovalService],
})
export class RemovalModule {}
