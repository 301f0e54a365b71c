import type { Day } from '../../calendar/day';
import type { Settings } from '../../config/settings';
import { sumOf } from '../../lists';
import type { Metrics } from '../../metrics/metrics';
import type { RedisConnection } from '../../redis/connection';
import type { EventDay } from '../../sets/series';
import type { Recorder, Visit } from '../../store';
import { nextTurn } from '../../timers';
import { flatMapInTurns, Turns } from '../../turns';
import type { Layout } from '../../users/layout';
import { type FarIds, MemoryEstimate } from './memory-estimate';
import { integerNumbering, type NumberedVisits, type Numbering, StringNumbering } from './numbering';

// The more rows are gathered, the fewer scripts write them, and the more of them can be sent as bytes.
const MAX_ROWS = 4_000_000;
/** With so many, keeping Redis busy gains more than waiting. */
const ENOUGH_ROWS = 1_000_000;
const MAX_DAYS = 50_000;
/** A day with so many rows gains little by waiting for more. */
const FULL_DAY = 50_000;
/** Other requests wait while so many rows are moved. */
const ROWS_PER_TURN = 25_000;

interface Destination {
  settings: Settings;
  layout: Layout;
  recorder: Recorder;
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
    const { settings, layout, recorder, redis } = destination;
    this.numbering =
      settings.userIds === 'string'
        ? new StringNumbering(settings, recorder, redis)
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
    this.destination.metrics.visits.inc(sumOf(all.map(({ numbers }) => numbers.length)));
  }
}

/** Gathers rows in bounded memory and groups them by event and day, so that a file's order hardly matters. */
class VisitBuffer {
  private readonly indexes = new Map<string, Map<Day, number>>();
  private days: EventDay[] = [];
  /** The rows of each of `days`. */
  private counts: number[] = [];
  /** Two cells for each row: the index of its day, and its user. Appending is far faster than a list for each day. */
  private log = new Uint32Array(2 ** 12);
  private grouped = new Uint32Array(0);
  private rows = 0;
  private hasFullDay = false;

  get isFull(): boolean {
    return this.hasFullDay || this.days.length >= MAX_DAYS || this.rows >= MAX_ROWS;
  }

  get isWorthWriting(): boolean {
    return this.rows >= ENOUGH_ROWS;
  }

  add(event: string, day: Day, user: number): void {
    const index = this.indexes.get(event)?.get(day) ?? this.open(event, day);
    if (2 * this.rows === this.log.length) this.grow();
    this.log[2 * this.rows] = index;
    this.log[2 * this.rows++ + 1] = user;
    if (++this.counts[index]! >= FULL_DAY) this.hasFullDay = true;
  }

  /** Empties the buffer. The visits must be written before the next `take`, which reuses their memory. */
  async take(): Promise<NumberedVisits[]> {
    const { days, counts, log, rows } = this;
    if (this.grouped.length < rows) this.grouped = new Uint32Array(log.length / 2);
    const { grouped } = this;
    let start = 0;
    const next = Uint32Array.from(counts, (count) => (start += count) - count);
    for (let first = 0; first < rows; first += ROWS_PER_TURN) {
      const end = Math.min(rows, first + ROWS_PER_TURN);
      for (let row = first; row < end; row++) grouped[next[log[2 * row]!]!++] = log[2 * row + 1]!;
      await nextTurn();
    }
    this.indexes.clear();
    [this.days, this.counts, this.rows, this.hasFullDay] = [[], [], 0, false];
    return flatMapInTurns(days.entries(), ([index, { event, day }]) => [
      { event, day, numbers: grouped.subarray(next[index]! - counts[index]!, next[index]) },
    ]);
  }

  private open(event: string, day: Day): number {
    const indexes = this.indexes.get(event) ?? new Map<Day, number>();
    this.indexes.set(event, indexes.set(day, this.days.length));
    this.counts.push(0);
    return this.days.push({ event, day }) - 1;
  }

  private grow(): void {
    const log = new Uint32Array(this.log.length * 8);
    log.set(this.log);
    this.log = log;
  }
}
