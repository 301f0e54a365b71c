import type { Settings } from '../../config/settings';
import type { Layout } from '../../layout/layout';
import { sumOf } from '../../lists';
import type { Metrics } from '../../metrics/metrics';
import type { RedisConnection } from '../../redis/connection';
import type { Leases } from '../../store/days/leases';
import type { VisitRecorder } from '../../store/days/visit.recorder';
import { Turns } from '../../turns';
import { integerNumbering, type Numbering } from '../buffer/numbering';
import { type NumberedVisits, VisitBuffer } from '../buffer/visit.buffer';
import type { Visit } from '../rows/row-reader';
import { type FarIds, MemoryEstimate } from './memory-estimate';
import { StringNumbering } from './numbering';

interface Destination {
  settings: Settings;
  layout: Layout;
  recorder: VisitRecorder;
  leases: Leases;
  redis: RedisConnection;
  metrics: Metrics;
}

/** Records one file's visits in large steps, and estimates their memory. The next step gathers while one is written. */
export class VisitWriter {
  private readonly numbering: Numbering;
  private readonly estimate: MemoryEstimate;
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;
  private readonly buffer = new VisitBuffer();
  /** Never rejects: a failure goes to `stopper`. */
  private writing = Promise.resolve();
  private isWriting = false;

  constructor(
    private readonly destination: Destination,
    private readonly isDryRun: boolean,
    caller?: AbortSignal,
  ) {
    this.signal = AbortSignal.any([this.stopper.signal, ...(caller ? [caller] : [])]);
    const { settings, layout, recorder, leases, redis } = destination;
    this.numbering =
      settings.userIds === 'string'
        ? new StringNumbering(settings, recorder, leases, redis)
        : integerNumbering(settings.idBase, recorder);
    this.estimate = new MemoryEstimate(layout, (event, day) => recorder.mayPack(event, day));
  }

  add({ event, day, id }: Visit): void {
    this.buffer.add(event, day, this.numbering.numberOf(id));
  }

  /** Begins a write if enough has gathered, after waiting for the one before. Throws if a write has failed. */
  async writeIfFull(): Promise<void> {
    this.signal.throwIfAborted();
    if (this.numbering.isFull) {
      await this.writeAll();
      await this.numbering.forget();
    } else if (this.buffer.isFull || (this.buffer.isWorthWriting && !this.isWriting)) await this.beginWrite();
  }

  async writeAll(): Promise<void> {
    await this.beginWrite();
    await this.written();
  }

  /** Ends any write that is under way. */
  async stop(): Promise<void> {
    this.stopper.abort();
    await this.writing;
    await this.numbering.forget();
  }

  /** What all the visits take in an empty Redis. String ids get dense offsets, so none of them is far. */
  async memory(): Promise<{ bytes: number; farIds?: FarIds }> {
    const { userIds, idBase } = this.destination.settings;
    await this.estimate.settle();
    return {
      bytes: this.estimate.bytes() + this.numbering.dictionaryBytes(),
      farIds: userIds === 'integer' ? this.estimate.farIds(idBase) : undefined,
    };
  }

  private async written(): Promise<void> {
    await this.writing;
    this.signal.throwIfAborted();
  }

  private async beginWrite(): Promise<void> {
    await this.written();
    this.isWriting = true;
    this.writing = this.write(await this.buffer.take())
      .catch((error: unknown) => this.stopper.abort(error))
      .finally(() => (this.isWriting = false));
  }

  private async write(all: NumberedVisits[]): Promise<void> {
    const { numbering } = this;
    const turns = new Turns();
    for (const { event, day, numbers } of all) {
      if (this.estimate.isFull) await this.estimate.settle();
      this.estimate.add(event, day, numbering.likelyOffsetsOf(numbers));
      if (turns.isOver) await turns.next();
    }
    if (all.length === 0 || this.isDryRun) return;
    await numbering.record(all, this.signal);
    this.destination.metrics.logins.inc(sumOf(all.map(({ numbers }) => numbers.length)));
  }
}
