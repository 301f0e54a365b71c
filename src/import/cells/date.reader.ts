import { type Day, dayOfDate } from '../../calendar/day';
import { InputError, quoted } from '../../errors';

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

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
export function readDate(text: string, field: string, order?: DateOrder): Day | undefined {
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
