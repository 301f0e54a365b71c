import { formatDay } from '../../calendar/day';
import { grouped } from '../../errors';
import type { ImportReceipt } from '../import.dto';
import type { Skip, Visit } from '../rows/row-reader';
import { MAX_LISTED_ERRORS } from '../table.dto';
import type { Fault, Position } from '../tables/table';

type Counts = Pick<ImportReceipt, 'rows' | 'recorded' | 'skipped' | 'rejected'>;
type Contents = Pick<ImportReceipt, 'events' | 'firstDay' | 'lastDay' | 'errors'>;

/** Counts a file's recorded, skipped and rejected rows. */
export class ImportTally {
  recorded = 0;
  /** The recorded rows that have a device's id in place of a user's. */
  visitors = 0;
  /** The skipped rows that have no user. */
  anonymous = 0;
  private skipped = 0;
  private rejected = 0;
  private firstDay = Infinity;
  private lastDay = -Infinity;
  private readonly events = new Set<string>();
  private readonly errors: Fault[] = [];

  accept({ event, day, isVisitor }: Visit): void {
    this.recorded++;
    if (isVisitor) this.visitors++;
    this.events.add(event);
    this.firstDay = Math.min(this.firstDay, day);
    this.lastDay = Math.max(this.lastDay, day);
  }

  skip(reason: Skip): void {
    this.skipped++;
    if (reason === 'anonymous') this.anonymous++;
  }

  reject({ line, item }: Position, message: string): void {
    if (++this.rejected <= MAX_LISTED_ERRORS) this.errors.push({ line, ...(item && { item }), message });
  }

  get counts(): Counts {
    const { recorded, skipped, rejected } = this;
    return { rows: recorded + skipped + rejected, recorded, skipped, rejected };
  }

  get contents(): Contents {
    return {
      events: [...this.events].sort(),
      firstDay: this.recorded > 0 ? formatDay(this.firstDay) : null,
      lastDay: this.recorded > 0 ? formatDay(this.lastDay) : null,
      errors: this.errors,
    };
  }
}

export function describeFault({ line, item, message }: Fault): string {
  return `Line ${line}${item ? `, item ${item}` : ''}: ${message}`;
}

/** The message of a report that has rejected rows. */
export function describeRejections({
  rows,
  rejected,
  errors,
}: Pick<ImportReceipt, 'rows' | 'rejected' | 'errors'>): string {
  const counts = `Rejected ${grouped(rejected)} of ${grouped(rows)} rows`;
  return `${counts}; mend the file and send it again. ${describeFault(errors[0]!)}`;
}
