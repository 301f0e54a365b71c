import type { Day } from '../../calendar/day';
import { NumberArena, NumberList } from './number.list';

// The more rows are gathered, the denser a day's bits are, and the more of them can be sent as bytes.
const MAX_ROWS = 3_000_000;
const MAX_DAYS = 50_000;
/** Logins wait while one write is prepared. */
const MAX_USERS_PER_WRITE = 60_000;
/** A day with so many rows gains nothing by waiting for more. */
const FULL_DAY = 50_000;

/** The users who did an event on a day, each as a number below 2^32. */
export interface NumberedVisits {
  event: string;
  day: Day;
  size: number;
  numbers: () => number[];
}

/** Gathers rows by event and day, in bounded memory, so that a file's order hardly matters. */
export class VisitBuffer {
  private readonly events = new Map<string, Map<Day, NumberList>>();
  private readonly arena = new NumberArena();
  private days = 0;
  private rows = 0;
  private hasFullDay = false;

  get isFull(): boolean {
    return this.hasFullDay || this.days >= MAX_DAYS || this.rows >= MAX_ROWS;
  }

  add(event: string, day: Day, user: number): void {
    let days = this.events.get(event);
    if (!days) this.events.set(event, (days = new Map<Day, NumberList>()));
    let users = days.get(day);
    if (!users) {
      days.set(day, (users = new NumberList(this.arena)));
      this.days++;
    }
    users.push(user);
    if (users.length >= FULL_DAY) this.hasFullDay = true;
    this.rows++;
  }

  /** The visits must be written before the next `add`, which reuses their memory. */
  take(): NumberedVisits[] {
    const all: NumberedVisits[] = [];
    for (const [event, days] of this.events) {
      for (const [day, users] of days) {
        for (let start = 0; start < users.length; start += MAX_USERS_PER_WRITE) {
          const size = Math.min(MAX_USERS_PER_WRITE, users.length - start);
          all.push({ event, day, size, numbers: () => users.slice(start, start + size) });
        }
      }
    }
    this.events.clear();
    this.arena.reset();
    [this.days, this.rows, this.hasFullDay] = [0, 0, false];
    return all;
  }
}
