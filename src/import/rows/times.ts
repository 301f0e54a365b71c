import { checkRecordable } from '../../calendar/calendar';
import { type Day, formatDay } from '../../calendar/day';
import { dayOfMoment, type Moment, readDay, readIsoMoment } from '../../calendar/day.parser';
import type { Zone } from '../../calendar/zone';
import { InputError, messageOf, quoted } from '../../errors';
import { splitClock } from '../cells/clock.splitter';
import { type DateOrder, readDate } from '../cells/date.reader';
import { isEmpty, writtenOut } from './cells';

// Since 1990, Unix seconds have 9 or 10 digits, and each finer unit has three more.
const UNIX_TIME = /^(\d{9,10})(?:\d{3}){0,3}(?:[.,]\d+)?$/;
const DIGITS_ONLY_TIME = /^(\d{8})(\d{6})$/;
const MAX_TIME_LENGTH = 100;
/** Longer text is mostly a time, which would be looked up among the dates in vain. */
const MAX_DATE_LENGTH = 18;
const MAX_REMEMBERED_DATES = 20_000;

const ADVICE: [symptom: RegExp, advice: string][] = [
  [/^\d{5}([.,]\d+)?$/, "if it is a spreadsheet's day number, format the column as dates"],
  [/^\d([.,]\d+)?e\+?\d+$/i, 'it may have been rounded, so save the column with all its digits'],
  [/:\d\d.* (?![ap]m$|utc$|gmt$)[a-z_/]{2,}$/i, "write the zone's offset, or leave it out and set timeZone"],
];

export interface TimeRules {
  today: Day;
  zone: Zone;
  /** The zone of times that have no offset, if it is not `zone`. */
  fileZone?: Zone;
  dateOrder?: DateOrder;
}

/** Finds the day of each time in one column. */
export class TimeReader {
  private readonly dates = new Map<string, Day>();

  constructor(
    private readonly field: string,
    private readonly rules: TimeRules,
  ) {}

  read(value: unknown): Day {
    if (isEmpty(value)) throw new InputError(`${this.field} is empty`);
    const text = typeof value === 'string' ? value.trim() : typeof value === 'number' ? String(value) : '';
    const day = text.length > MAX_TIME_LENGTH ? undefined : this.dayOf(text);
    if (day !== undefined) return this.recordable(day, text);
    const advice = ADVICE.find(([symptom]) => symptom.test(text.slice(0, MAX_TIME_LENGTH)))?.[1];
    const rule = 'a day such as 2020-05-17 or a time such as 2020-05-17T10:00:00Z';
    throw new InputError(`${this.field} must be ${rule}, not ${quoted(value)}${advice ? `; ${advice}` : ''}`);
  }

  private recordable(day: Day, text: string): Day {
    try {
      return checkRecordable(day, this.field, this.rules.today);
    } catch (error) {
      if (!UNIX_TIME.test(text)) throw error;
      throw new InputError(`${messageOf(error)}; ${quoted(text)} was read as a Unix time`);
    }
  }

  private dayOf(text: string): Day | undefined {
    const known = text.length <= MAX_DATE_LENGTH ? this.dates.get(text) : undefined;
    if (known !== undefined) return known;
    const moment = readIsoMoment(text) ?? readNumeric(text);
    if (moment) return this.dayOfMoment(moment, text);

    const spaced = text.replace(/\s+/g, ' ');
    const split = splitClock(spaced);
    const day = this.dayOfDate(split?.date ?? spaced);
    if (!split || day === undefined) return day;
    const respelled = readIsoMoment(`${formatDay(day)}T${split.isoClock}`);
    return respelled && this.dayOfMoment(respelled, text);
  }

  private dayOfDate(text: string): Day | undefined {
    const known = this.dates.get(text);
    if (known !== undefined) return known;
    const day = readDay(text, this.rules.today) ?? readDate(text, this.field, this.rules.dateOrder);
    if (this.dates.size >= MAX_REMEMBERED_DATES) this.dates.clear();
    // A copy, since a slice would keep its whole block of the file in memory.
    if (day !== undefined) this.dates.set(structuredClone(text), day);
    return day;
  }

  private dayOfMoment(moment: Moment, text: string): Day {
    const { zone, fileZone } = this.rules;
    if (!moment.isLocal || !fileZone) return dayOfMoment(moment, zone);
    const [day, other = day] = fileZone.instantsOf(moment.ms).map((instant) => zone.dayAt(instant));
    if (day === other) return day!;
    throw new InputError(
      `${this.field} is ${quoted(text)}, when the clocks of timeZone change, and may mean either of two days; add its offset`,
    );
  }
}

function readNumeric(text: string): Moment | undefined {
  const seconds = (UNIX_TIME.exec(text) ?? UNIX_TIME.exec(writtenOut(text) ?? ''))?.[1];
  if (seconds) return { ms: Number(seconds) * 1000, isLocal: false };
  return DIGITS_ONLY_TIME.test(text) ? readIsoMoment(text.replace(DIGITS_ONLY_TIME, '$1T$2')) : undefined;
}
