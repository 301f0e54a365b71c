import { dayOfDate } from '../../../calendar/day';
import { EVENT_NAME } from '../../../config/names';

/** In `trackist_song:played_`, the event lies between the first separator and the last. */
const WITH_EVENT = /^(?<head>[^-_./:]+[-_./:])(?<event>.+)(?<tail>[-_./:])$/s;

const MAX_GROUPS = 1_000;
const MAX_EVENTS = 20;

/** Keys whose names differ only in their event and day. */
export interface KeyGroup {
  /** The `DAY_KEY` that reads them. */
  pattern: string;
  /** Some of their events; none if the pattern has no `{event}`. */
  events: string[];
  /** How many are not read now, and one of those. */
  unread: number;
  example: string;
  /** Some have zeros before a month or day and some do not, so the pattern misses the latter. */
  isMixed: boolean;
}

interface Members {
  events: Set<string>;
  unread: number;
  example: string;
  /** For the month and the day: `0` if one was padded with a zero, and `1` if one had a single digit. */
  widths: [Set<string>, Set<string>];
}

/** Sorts the names of keys that look like days into groups, to suggest a `DAY_KEY` for each. */
export class KeyGroups {
  private readonly groups = new Map<string, Members>();

  add(name: string, isRead: boolean): void {
    for (const date of datesIn(name)) this.count(name, date, isRead);
  }

  /** Those with keys that are not read, largest first. */
  unread(): KeyGroup[] {
    const likely = [...this.groups].filter(([shape, members]) => !this.isOutnumbered(shape, members));
    const groups = likely.map(([shape, { events, unread, example, widths }]): KeyGroup => {
      // Where no key shows how the month is written, the day does, and the other way round.
      const [month, date] = widths.map((own, index) => (own.size > 0 ? own : widths[1 - index]!));
      const isBare = (width: Set<string>): boolean => width.has('1') && !width.has('0');
      const pattern = shape
        .replace('{MM}', isBare(month!) ? '{M}' : '{MM}')
        .replace('{DD}', isBare(date!) ? '{D}' : '{DD}');
      return {
        pattern,
        events: [...events].sort(),
        unread,
        example,
        isMixed: widths.some(({ size }) => size > 1),
      };
    });
    return groups.filter(({ unread }) => unread > 0).sort((a, b) => b.unread - a.unread);
  }

  private count(name: string, { before, spelling, month, date, after }: DateInName, isRead: boolean): void {
    const { head = '', event, tail = '' } = WITH_EVENT.exec(before)?.groups ?? {};
    // A number in the event's place is a user's or an object's id.
    if (event !== undefined && (/^\d+$/.test(event) || !EVENT_NAME.test(event))) return;

    const shape = `${event ? `${head}{event}${tail}` : before}${spelling}${after}`;
    const members = this.membersOf(shape);
    if (!members) return;
    if (event && members.events.size < MAX_EVENTS) members.events.add(event);
    if (!isRead && members.unread++ === 0) members.example = name;
    [month, date].forEach((digits, index) => {
      if (Number(digits) < 10) members.widths[index]!.add(digits.length === 2 ? '0' : '1');
    });
  }

  /** Of `{DD}-{MM}` and `{MM}-{DD}`, the one that reads fewer keys is the wrong one. */
  private isOutnumbered(shape: string, { unread }: Members): boolean {
    const swapped = shape.replace(/\{(MM|DD)\}/g, (part) => (part === '{MM}' ? '{DD}' : '{MM}'));
    return (this.groups.get(swapped)?.unread ?? 0) > unread;
  }

  private membersOf(shape: string): Members | undefined {
    if (!this.groups.has(shape) && this.groups.size < MAX_GROUPS) {
      this.groups.set(shape, { events: new Set(), unread: 0, example: '', widths: [new Set(), new Set()] });
    }
    return this.groups.get(shape);
  }
}

const ORDERS = [
  ['YYYY', 'MM', 'DD'],
  ['DD', 'MM', 'YYYY'],
  ['MM', 'DD', 'YYYY'],
] as const;
const PARTS = { YYYY: '(?<year>20\\d\\d)', MM: '(?<month>\\d\\d?)', DD: '(?<date>\\d\\d?)' };

// The only other digits may be a few before the date. That leaves out keys of hours, and of two days.
const FORMS = ORDERS.map((order) => {
  const [first, second, third] = order;
  const date = `${PARTS[first]}(?<gap>[-_./:]?)${PARTS[second]}\\k<gap>${PARTS[third]}`;
  return { order, pattern: new RegExp(`^(?<before>\\D*(?:\\d{1,3}\\D+){0,2})${date}(?<after>\\D*)$`, 's') };
});

/** One way to find a date in a key's name. */
interface DateInName {
  before: string;
  /** The date as `DAY_KEY` would write it, padded. */
  spelling: string;
  month: string;
  date: string;
  after: string;
}

/** A name such as `dau:03-05-2020` has two. */
function datesIn(name: string): DateInName[] {
  if (/[{}]/.test(name)) return [];
  return FORMS.flatMap(({ order, pattern }) => {
    const {
      before = '',
      year,
      gap = '',
      month = '',
      date = '',
      after = '',
    } = pattern.exec(name)?.groups ?? {};
    if (!year || dayOfDate(Number(year), Number(month), Number(date)) === undefined) return [];
    if (gap === '' && (month + date).length < 4) return [];
    return { before, spelling: order.map((part) => `{${part}}`).join(gap), month, date, after };
  });
}
