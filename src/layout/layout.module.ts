import { Module } from '@nestjs/common';
import { Keys } from '../store/base/keys';
import { Layout } from '../users/layout';

@Module({ providers: [Keys, Layout], exports: [Keys, Layout] })
export class LayoutModule {}
