import { checkRecordable } from '../../calendar/calendar';
import { type Day, dayOfDate, formatDay } from '../../calendar/day';
import { dayOfMoment, fractionOf, type Moment, readDay, readIsoMoment } from '../../calendar/day-parser';
import type { Zone } from '../../calendar/zone';
import { InputError, messageOf, quoted } from '../../errors';
import { isEmpty, writtenOut } from './cells';

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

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

  read(value: unknown): { day: Day; moment?: Moment } {
    const text = textOf(value);
    const found = this.readAny(value, text);
    if (typeof found === 'number') return { day: this.recordable(found, text) };
    return { day: this.recordable(this.dayOfMoment(found, text), text), moment: found };
  }

  /** Also takes a day on which nothing can be recorded. */
  readAny(value: unknown, text = textOf(value)): Day | Moment {
    if (isEmpty(value)) throw new InputError(`${this.field} is empty`);
    const found = text.length > MAX_TIME_LENGTH ? undefined : this.parse(text);
    if (found !== undefined) return found;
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

  private parse(text: string): Day | Moment | undefined {
    const known = text.length <= MAX_DATE_LENGTH ? this.dates.get(text) : undefined;
    if (known !== undefined) return known;
    const moment = readIsoMoment(text) ?? readNumeric(text);
    if (moment) return moment;

    const spaced = text.replace(/\s+/g, ' ');
    const split = splitClock(spaced);
    const day = this.dayOfDate(split?.date ?? spaced);
    if (!split || day === undefined) return day;
    return readIsoMoment(`${formatDay(day)}T${split.isoClock}`);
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

function textOf(value: unknown): string {
  return typeof value === 'string' ? value.trim() : typeof value === 'number' ? String(value) : '';
}

// Since 1990, Unix seconds have 9 or 10 digits, and each finer unit has three more.
const UNIX_TIME = /^(\d{9,10})((?:\d{3}){0,3})(?:[.,](\d+))?$/;
const DIGITS_ONLY_TIME = /^(\d{8})(\d{6})$/;

function readNumeric(text: string): Moment | undefined {
  const unix = UNIX_TIME.exec(text) ?? UNIX_TIME.exec(writtenOut(text) ?? '');
  if (unix)
    return { ms: Number(unix[1]) * 1000, isLocal: false, seconds: fractionOf(unix[2]! + (unix[3] ?? '')) };
  return DIGITS_ONLY_TIME.test(text) ? readIsoMoment(text.replace(DIGITS_ONLY_TIME, '$1T$2')) : undefined;
}

const CLOCK = String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))`;
const HALF_OF_DAY = String.raw`(?: ?(?<half>[ap])\.?m\.?)?`;
// After an offset, a zone's name adds nothing.
const OFFSET = String.raw`(?:UTC|GMT)? ?(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?(?: [a-z]+| ?[([].+[)\]])?`;
const ZONE = String.raw`(?: ?(?:${OFFSET}|(?<utc>Z|UTC|GMT)))?`;
const DATE_AND_CLOCK = new RegExp(`^(?<date>.+?)(?:T|,? (?:at )?)${CLOCK}${HALF_OF_DAY}${ZONE}$`, 'i');

/** Splits `May 17, 2020 3:04 PM +2` into its date, as it stands, and its time in ISO 8601: `15:04:00+0200`. */
function splitClock(text: string): { date: string; isoClock: string } | undefined {
  const parts = DATE_AND_CLOCK.exec(text)?.groups;
  if (!parts) return undefined;
  const { date, hour, minute = '00', second = '00', half, sign, hours, minutes = '00', utc } = parts;
  if (half && Number(hour) > 12) return undefined;

  const hourOfDay = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  const offset = sign ? sign + hours!.padStart(2, '0') + minutes : utc ? 'Z' : '';
  return { date: date!, isoClock: `${String(hourOfDay).padStart(2, '0')}:${minute}:${second}${offset}` };
}

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;

const PLAIN_SPELLINGS = [
  /^(?<year>\d{4})(?<month>\d\d)(?<date>\d\d)(\.0+)?$/,
  /^(?<year>\d{4})([-/.])(?<month>\d\d?|[a-z]{3,})\2(?<date>\d\d?)$/i,
  /^(?<date>\d\d?)(st|nd|rd|th|\.)?[-/ ]?(?<month>[a-z]{3,})\.?,?[-/ ]?(?<year>\d{4}|\d\d)$/i,
  /^(?<month>[a-z]{3,})\.?[- ](?<date>\d\d?)(st|nd|rd|th)?[-, ]+(?<year>\d{4})$/i,
];
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;

/** Reads a date as programs and people spell it. `field` names it in messages. */
function readDate(text: string, field: string, order?: DateOrder): Day | undefined {
  const date = text.replace(WEEKDAY, '');
  for (const spelling of PLAIN_SPELLINGS) {
    const parts = spelling.exec(date)?.groups;
    if (parts) return dayOf(parts.year!, parts.month!, parts.date!);
  }
  return readYearLast(date, field, order);
}

function readYearLast(text: string, field: string, given?: DateOrder): Day | undefined {
  const [, first = '', separator, second = '', year] = YEAR_LAST.exec(text) ?? [];
  if (year === undefined) return undefined;
  const order = given ?? (separator === '.' && year.length === 4 ? 'dmy' : undefined);
  // 13/06/2020 is refused too, or a file would be imported by halves.
  if (!order) {
    throw new InputError(
      `${field} is ${quoted(text)}, and such dates may begin with the day or the month; set dateOrder to dmy or mdy`,
    );
  }
  const days = { dmy: dayOf(year, second, first), mdy: dayOf(year, first, second) };
  if (days[order] !== undefined || (days.dmy ?? days.mdy) === undefined) return days[order];
  throw new InputError(
    `${field} is ${quoted(text)}, which is no date with dateOrder=${order}; ` +
      'if that order is wrong, so are the days of the other rows',
  );
}

function dayOf(year: string, month: string, date: string): Day | undefined {
  // No day before 1990 can be recorded.
  const century = year.length > 2 ? 0 : Number(year) >= 90 ? 1900 : 2000;
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return dayOfDate(century + Number(year), monthNumber, Number(date));
}
