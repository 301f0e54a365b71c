import { Module } from '@nestjs/common';
import { Keys } from '../layout/keys';
import { Layout } from '../layout/layout';
import { Evaluator } from './evaluator';
import { ScriptRunner } from './script.runner';
import { SliceFeed } from './slice.feed';
import { StreamingRunner } from './streaming.runner';

@Module({
  providers: [Keys, Layout, Evaluator, ScriptRunner, SliceFeed, StreamingRunner],
  exports: [Keys, Layout, Evaluator],
})
export class EvaluatorModule {}
