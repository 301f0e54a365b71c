import { Module } from '@nestjs/common';
import { Evaluator } from './evaluator';
import { ProbeRunner } from './probe-runner';
import { ScriptRunner } from './script-runner';
import { SliceFeed } from './slice-feed';
import { StreamingRunner } from './streaming-runner';

@Module({
  providers: [Evaluator, ProbeRunner, ScriptRunner, SliceFeed, StreamingRunner],
  exports: [Evaluator],
})
export class EvaluatorModule {}
