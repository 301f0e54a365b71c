import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Day } from '../../calendar/day';
import type { EventDay } from '../../layout/day.pattern';
import { flatMapInTurns } from '../../turns';

// The more rows are gathered, the fewer scripts write them, and the more of them can be sent as bytes.
const MAX_ROWS = 4_000_000;
/** With so many, keeping Redis busy gains more than waiting. */
const ENOUGH_ROWS = 1_000_000;
const MAX_DAYS = 50_000;
/** A day with so many rows gains little by waiting for more. */
const FULL_DAY = 50_000;
/** Logins wait while so many rows are moved. */
const ROWS_PER_TURN = 25_000;

/** The users who did an event on a day, each as a number. */
export interface NumberedVisits extends EventDay {
  numbers: Uint32Array;
}

/** Gathers rows in bounded memory and groups them by event and day, so that a file's order hardly matters. */
export class VisitBuffer {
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
