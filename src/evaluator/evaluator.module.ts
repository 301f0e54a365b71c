import { Module } from '@nestjs/common';
import { Evaluator } from './evaluator';
import { ScriptRunner } from './script.runner';
import { SliceFeed } from './slice.feed';
import { StreamingRunner } from './streaming.runner';

@Module({
  providers: [Evaluator, ScriptRunner, SliceFeed, StreamingRunner],
  exports: [Evaluator],
})
export class EvaluatorModule {}
