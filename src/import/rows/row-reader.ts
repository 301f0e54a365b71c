import type { Day } from '../../calendar/day';
import type { UserId } from '../../users/user-ids';
import { EventReader } from '../cells/event.reader';
import { IdReader } from '../cells/id.reader';
import type { ImportQuery } from '../import.dto';
import type { Table } from '../tables/table';
import { isEmpty } from './cells';
import type { RowRules } from './row.rules';
import { TimeReader } from './times';
import { type Vendor, vendorOf } from './vendors';

export interface Visit {
  id: UserId;
  day: Day;
  event: string;
  /** Whether the id is a device's, for want of a user's. */
  isVisitor: boolean;
}

/** Why a good row is not recorded. */
export type Skip = 'no activity' | 'anonymous';

/** Reads the values of `visitColumns`, or refuses a row with an `InputError`. It stores nothing. */
export class RowReader {
  readonly vendor?: Vendor;
  private readonly ids: IdReader;
  private readonly times: TimeReader;
  private readonly events: EventReader;
  private readonly countsVisitors: boolean;

  constructor({ columns, format, sample }: Table, rules: RowRules, { userColumn, timeColumn }: ImportQuery) {
    const [user, time, event] = columns;
    this.vendor = vendorOf(sample);
    this.ids = new IdReader(user!, { ...rules, format });
    this.times = new TimeReader(time!, rules);
    this.events = new EventReader(event ?? 'event', { ...rules, format });
    // A device's id is text, and a caller who names columns gets only those.
    this.countsVisitors =
      this.vendor?.countsVisitors === true &&
      rules.settings.userIds === 'string' &&
      !userColumn &&
      !timeColumn;
  }

  read([user, time, event, kind, visitor]: unknown[]): Visit | Skip {
    const { vendor } = this;
    if (vendor && isIdle(vendor, event, kind)) return 'no activity';
    const isVisitor = vendor?.visitor !== undefined && isEmpty(user);
    if (isVisitor && (!this.countsVisitors || isEmpty(visitor))) return 'anonymous';
    const id = this.ids.read(isVisitor ? visitor : user);
    // The event comes last, so that a bad row uses up none of the limit on events.
    return { id, day: this.times.read(time), event: this.events.read(event), isVisitor };
  }
}

function isIdle({ kinds, idleEvents }: Vendor, event: unknown, kind: unknown): boolean {
  if (typeof kind === 'string' && kinds?.isActivity[kind] === false) return true;
  return idleEvents?.includes(event as string) ?? false;
}
