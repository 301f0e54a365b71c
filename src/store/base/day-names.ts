import { dateOf, type Day, dayOfDate } from '../../calendar/day';
import { DEFAULT_DAY_KEY, PLACEHOLDER } from '../../config/day-key';
import { InputError, quoted } from '../../errors';
import { eventOf, type Series, type SeriesDay, seriesNamed, seriesOf } from '../../sets/series';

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

/** Writes and reads the names of day keys, by a pattern such as `user:{event}:{YYYY}-{M}-{D}`. The series stands in the event's place. */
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

  covers(series: Series): boolean {
    return series === seriesOf(this.onlyEvent) || this.text.includes('{event}');
  }

  /** For SCAN: the days of the events whose names begin with `start`. It also matches some other names. */
  globOf(start: string): string {
    const fill = (part: string): string =>
      part === 'YYYY' ? '[0-9]'.repeat(4) : part === 'event' ? `${escaped(start)}*` : '*';
    return this.spell(fill, escaped);
  }

  nameOf(series: Series, day: Day): string {
    const [before, after] = this.spellings.get(day) ?? this.learn(day);
    return after === undefined ? before! : before! + series + after;
  }

  parse(name: string): SeriesDay | undefined {
    const { event = this.onlyEvent, year, month, date } = this.expression.exec(name)?.groups ?? {};
    const day = year ? dayOfDate(Number(year), Number(month), Number(date)) : undefined;
    const series = seriesNamed(event);
    return day === undefined || series === undefined ? undefined : { series, day };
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

/** The names of all plain days: by `DAY_KEY` where it covers the series, and otherwise by the default. */
export class DayNames {
  /** Each day's name begins with one of these. */
  readonly starts: string[];
  private readonly patterns: DayPattern[];

  /** No day's name may begin with `reserved`. */
  constructor(
    private readonly reserved: string,
    dayKey = DEFAULT_DAY_KEY,
    defaultEvent = '',
  ) {
    const given = new DayPattern(dayKey, defaultEvent);
    this.patterns = dayKey.includes('{event}') ? [given] : [given, new DayPattern(DEFAULT_DAY_KEY)];
    this.starts = this.patterns.map(({ text }) => text.slice(0, text.indexOf('{')));
  }

  /** See `DayPattern.globOf`. */
  globsOf(start = ''): string[] {
    return this.patterns.map((pattern) => pattern.globOf(start));
  }

  nameOf(series: Series, day: Day): string {
    const pattern = this.patternOf(series);
    const name = pattern.nameOf(series, day);
    if (!name.startsWith(this.reserved)) return name;
    throw new InputError(
      `With DAY_KEY=${pattern.text}, the event ${quoted(eventOf(series))} would overwrite Rollcall's own keys; choose another name`,
    );
  }

  parse(name: string): SeriesDay | undefined {
    if (name.startsWith(this.reserved)) return undefined;
    for (const pattern of this.patterns) {
      const found = pattern.parse(name);
      if (found && this.patternOf(found.series) === pattern) return found;
    }
    return undefined;
  }

  private patternOf(series: Series): DayPattern {
    return this.patterns.find((pattern) => pattern.covers(series))!;
  }
}
