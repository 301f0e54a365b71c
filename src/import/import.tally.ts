import { formatDay } from '../calendar/day';
import { grouped } from '../errors';
import type { Visit } from './row.reader';
import type { Columns } from './tables/columns';
import type { Fault } from './tables/table';

export const MAX_LISTED_ERRORS = 100;

export interface ImportReport {
  rows: number;
  recorded: number;
  rejected: number;
  columns: Columns;
  timeZone: string;
  events: string[];
  firstDay: string | null;
  lastDay: string | null;
  errors: Fault[];
}

/** Counts a file's good and bad rows. */
export class ImportTally {
  recorded = 0;
  private rejected = 0;
  private firstDay = Infinity;
  private lastDay = -Infinity;
  private readonly events = new Set<string>();
  private readonly errors: Fault[] = [];

  accept({ event, day }: Visit): void {
    this.recorded++;
    this.events.add(event);
    this.firstDay = Math.min(this.firstDay, day);
    this.lastDay = Math.max(this.lastDay, day);
  }

  reject(fault: Fault): void {
    if (++this.rejected <= MAX_LISTED_ERRORS) this.errors.push(fault);
  }

  report(columns: Columns, timeZone: string): ImportReport {
    const { recorded, rejected, errors } = this;
    return {
      rows: recorded + rejected,
      recorded,
      rejected,
      columns,
      timeZone,
      events: [...this.events].sort(),
      firstDay: recorded > 0 ? formatDay(this.firstDay) : null,
      lastDay: recorded > 0 ? formatDay(this.lastDay) : null,
      errors,
    };
  }
}

/** For a report with rejected rows. */
export function describeRejections({ rows, rejected, errors: [first] }: ImportReport): string {
  return (
    `Rejected ${grouped(rejected)} of ${grouped(rows)} rows; mend the file and send it again. ` +
    `Line ${first!.line}: ${first!.message}`
  );
}
