import { Module } from '@nestjs/common';
import { Keys } from './keys';
import { Layout } from './layout';

@Module({ providers: [Keys, Layout], exports: [Keys, Layout] })
export class LayoutModule {}
