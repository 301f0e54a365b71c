import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Settings } from '../../config/settings';
import type { Layout } from '../../layout/layout';
import type { Metrics } from '../../observability/metrics';
import type { VisitRecorder } from '../../store/days/visit.recorder';
import { type FarIds, MemoryEstimate } from '../report/memory.estimate';
import type { Visit } from '../rows/row.reader';
import { type Numbering, numberingFor } from './numbering';
import { VisitBuffer } from './visit.buffer';

interface Destination {
  settings: Settings;
  layout: Layout;
  recorder: VisitRecorder;
  metrics: Metrics;
}

/** Gathers one file's visits, records them in large steps, and estimates the memory that they take. */
export class VisitWriter {
  private readonly buffer = new VisitBuffer();
  private readonly numbering: Numbering;
  private readonly estimate: MemoryEstimate;
  private waiting = 0;

  constructor(
    private readonly destination: Destination,
    private readonly isDryRun: boolean,
    private readonly signal?: AbortSignal,
  ) {
    this.numbering = numberingFor(destination.settings, destination.recorder);
    this.estimate = new MemoryEstimate(destination.layout);
  }

  get isFull(): boolean {
    return this.buffer.isFull || this.numbering.isFull;
  }

  add({ event, day, id }: Visit): void {
    this.buffer.add(event, day, this.numbering.numberOf(id));
    this.waiting++;
  }

  async flush(): Promise<void> {
    const { numbering, signal } = this;
    const all = this.buffer.take();
    for (const { event, day, numbers } of all) {
      this.estimate.add(event, day, numbering.likelyOffsetsOf(numbers()));
      // Logins get their turn between days.
      await nextTurn();
    }
    signal?.throwIfAborted();
    if (all.length > 0 && !this.isDryRun) {
      await numbering.record(all, signal);
      this.destination.metrics.logins.inc(this.waiting);
    }
    this.waiting = 0;
    if (numbering.isFull) numbering.forget();
  }

  estimatedBytes(): number {
    return this.estimate.bytes() + this.numbering.dictionaryBytes();
  }

  /** String ids get dense offsets, so none of them is far. */
  farIds(): FarIds | undefined {
    const { userIds, idBase } = this.destination.settings;
    return userIds === 'integer' ? this.estimate.farIds(idBase) : undefined;
  }
}
