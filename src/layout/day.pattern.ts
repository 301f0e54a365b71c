import { dateOf, type Day, dayOfDate } from '../calendar/day';
import { PLACEHOLDER } from '../config/day-key';

export interface EventDay {
  event: string;
  day: Day;
}

const GROUPS: Record<string, string> = {
  event: '(?<event>.+)',
  YYYY: String.raw`(?<year>\d{4})`,
  MM: String.raw`(?<month>\d\d)`,
  M: String.raw`(?<month>[1-9]\d?)`,
  DD: String.raw`(?<date>\d\d)`,
  D: String.raw`(?<date>[1-9]\d?)`,
};

const MAX_SPELLINGS = 20_000;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Writes and reads the names of day keys, by a pattern such as `user:{event}:{YYYY}-{M}-{D}`. */
export class DayPattern {
  private readonly parts: string[];
  private readonly expression: RegExp;
  /** What stands before and after the event in each day's name. Spelling it anew took most of the time of work on many keys. */
  private readonly spellings = new Map<Day, string[]>();

  /** `onlyEvent` is the event whose days a pattern without `{event}` names. */
  constructor(
    readonly text: string,
    private readonly onlyEvent = '',
  ) {
    this.parts = text.split(PLACEHOLDER);
    this.expression = new RegExp(`^${this.spell((part) => GROUPS[part]!, escaped)}$`, 's');
  }

  covers(event: string): boolean {
    return event === this.onlyEvent || this.text.includes('{event}');
  }

  /** For SCAN: the days of the events whose names begin with `start`. It also matches some other names. */
  globOf(start: string): string {
    const fill = (part: string): string =>
      part === 'YYYY' ? '[0-9]'.repeat(4) : part === 'event' ? `${escaped(start)}*` : '*';
    return this.spell(fill, escaped);
  }

  nameOf(event: string, day: Day): string {
    const [before, after] = this.spellings.get(day) ?? this.learn(day);
    return after === undefined ? before! : before! + event + after;
  }

  parse(name: string): EventDay | undefined {
    const { event = this.onlyEvent, year, month, date } = this.expression.exec(name)?.groups ?? {};
    const day = year ? dayOfDate(Number(year), Number(month), Number(date)) : undefined;
    return day === undefined ? undefined : { event, day };
  }

  private learn(day: Day): string[] {
    const { year, month, date } = dateOf(day);
    const spelling = this.spell((part) =>
      part === 'event'
        ? '{event}'
        : String(part === 'YYYY' ? year : part.startsWith('M') ? month : date).padStart(part.length, '0'),
    ).split('{event}');
    if (this.spellings.size >= MAX_SPELLINGS) this.spellings.clear();
    this.spellings.set(day, spelling);
    return spelling;
  }

  private spell(fill: (placeholder: string) => string, write = (text: string) => text): string {
    return this.parts.map((part, index) => (index % 2 ? fill(part) : write(part))).join('');
  }
}
