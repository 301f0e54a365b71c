import { Module } from '@nestjs/common';
import { StoreModule } from '../store';
import { PinService } from './pin.service';

@Module({ imports: [StoreModule], providers: [PinService], exports: [PinService] })
export class PinModule {}
