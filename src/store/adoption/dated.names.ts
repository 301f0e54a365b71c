import { dayOfDate } from '../../calendar/day';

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
export interface Reading {
  before: string;
  /** The date as `DAY_KEY` would write it, padded. */
  spelling: string;
  month: string;
  date: string;
  after: string;
}

/** A name such as `dau:03-05-2020` has two. */
export function readingsOf(name: string): Reading[] {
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
