import { InputError, quoted } from '../errors';
import { type Day, dayOfDate, type DayRange, MS_PER_DAY } from './day';
import { periodAt } from './period';
import type { Zone } from './zone';

const DAY_RULE = 'a calendar day such as 2020-05-17, today, yesterday or -7d';

const DATE = /^(\d{4})-(\d\d?)-(\d\d?)$/;
const MONTH = /^\d{4}-\d\d?$/;
const DAYS_AGO = /^-(\d{1,5})d$/;
const ISO_TIME =
  /^(\d{4})-?(\d\d)-?(\d\d)[T ](\d\d)(?::?([0-5]\d)(?::?([0-5]\d|60)(?:[.,](\d+))?)?)?(Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?$/i;
/** The spelling of most logs, whose parts have fixed places. Reading those is faster than capturing them. */
const COMMON_TIME = /^\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z?$/;

/** Reads `2020-05-17`, `2020-5-17`, `today`, `yesterday` and `-7d`. */
export function readDay(text: string, today: Day): Day | undefined {
  if (text === 'today') return today;
  if (text === 'yesterday') return today - 1;
  const date = DATE.exec(text);
  if (date) return dayOfDate(Number(date[1]), Number(date[2]), Number(date[3]));
  const ago = DAYS_AGO.exec(text);
  return ago ? today - Number(ago[1]) : undefined;
}

/** Reads one end of a range: a day, or a month such as `2020-05`. */
export function readDays(text: string, today: Day): DayRange | undefined {
  const isMonth = MONTH.test(text);
  const first = readDay(isMonth ? `${text}-01` : text, today);
  return first === undefined ? undefined : periodAt(first, isMonth ? 'month' : 'day');
}

/** A time to the minute, as milliseconds since 1970: in UTC, or on a local clock if it had no offset. */
export interface Moment {
  ms: number;
  isLocal: boolean;
  /** The rest, with its fraction. Added to `ms`, a leap second or a rounded fraction could change the day. */
  seconds: number;
}

export function dayOfMoment({ ms, isLocal }: Moment, zone: Zone): Day {
  return isLocal ? Math.floor(ms / MS_PER_DAY) : zone.dayAt(ms);
}

/** Of the two instants that a local time may mean when the clocks change, the one nearer to `now`. */
export function instantOf({ ms, isLocal }: Moment, zone: Zone, now: number): number {
  return isLocal ? zone.instantsOf(ms).sort((a, b) => Math.abs(a - now) - Math.abs(b - now))[0]! : ms;
}

export function readIsoMoment(text: string): Moment | undefined {
  if (COMMON_TIME.test(text)) return readCommonTime(text);
  const match = ISO_TIME.exec(text);
  if (!match) return undefined;
  const [, year, month, date, hour, minute, second, fraction, offset, sign, hours, minutes] = match;
  const day = dayOfDate(numberOf(year), numberOf(month), numberOf(date));
  const clockMinutes = numberOf(hour) * 60 + numberOf(minute);
  // 24:00:00 is the next midnight; no later time exists.
  if (day === undefined || clockMinutes * 60 + numberOf(second) > 86_400) return undefined;

  // Seconds never change the day, since offsets are whole minutes.
  const offsetMinutes = (sign === '-' ? -1 : 1) * (numberOf(hours) * 60 + numberOf(minutes));
  const ms = day * MS_PER_DAY + (clockMinutes - offsetMinutes) * 60_000;
  return { ms, isLocal: !offset, seconds: numberOf(second) + fractionOf(fraction) };
}

function readCommonTime(text: string): Moment | undefined {
  const day = dayOfDate(numberOf(text, 0, 4), numberOf(text, 5, 7), numberOf(text, 8, 10));
  if (day === undefined) return undefined;
  const minutes = numberOf(text, 11, 13) * 60 + numberOf(text, 14, 16);
  const isLocal = !text.endsWith('Z');
  const seconds = numberOf(text, 17, 19) + fractionOf(text, 20, text.length - (isLocal ? 0 : 1));
  return { ms: day * MS_PER_DAY + minutes * 60_000, isLocal, seconds };
}

export function parseDay(text: string, field: string, today: Day): Day {
  const day = readDay(text, today);
  if (day !== undefined) return day;
  const given = `${readDays(text, today) ? 'the month ' : ''}${quoted(text)}`;
  throw new InputError(`${field} must be ${DAY_RULE}, not ${given}`);
}

export function parseDays(text: string, field: string, today: Day): DayRange {
  const days = readDays(text, today);
  if (days) return days;
  throw new InputError(`${field} must be ${DAY_RULE}, or a month such as 2020-05, not ${quoted(text)}`);
}

/** Reads the digits after a decimal point. */
export function fractionOf(digits = '', start = 0, end = digits.length): number {
  let value = 0;
  for (let index = end - 1; index >= start; index--) value = (value + digits.charCodeAt(index) - 48) / 10;
  return value;
}

/** Reads digits several times as fast as `Number` does, which shows in an import's speed. */
function numberOf(digits = '', start = 0, end = digits.length): number {
  let value = 0;
  for (let index = start; index < end; index++) value = value * 10 + digits.charCodeAt(index) - 48;
  return value;
}
