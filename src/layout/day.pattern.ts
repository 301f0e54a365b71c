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

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Writes and reads the names of day keys, by a pattern such as `user:{event}:{YYYY}-{M}-{D}`. */
export class DayPattern {
  /** For SCAN. It also matches some names that are no days. */
  readonly glob: string;
  private readonly parts: string[];
  private readonly expression: RegExp;

  /** `onlyEvent` is the event whose days a pattern without `{event}` names. */
  constructor(
    readonly text: string,
    private readonly onlyEvent = '',
  ) {
    this.parts = text.split(PLACEHOLDER);
    this.glob = this.spell((part) => (part === 'YYYY' ? '[0-9]'.repeat(4) : '*'), escaped);
    this.expression = new RegExp(`^${this.spell((part) => GROUPS[part]!, escaped)}$`, 's');
  }

  covers(event: string): boolean {
    return event === this.onlyEvent || this.text.includes('{event}');
  }

  nameOf(event: string, day: Day): string {
    const { year, month, date } = dateOf(day);
    return this.spell((part) =>
      part === 'event'
        ? event
        : String(part === 'YYYY' ? year : part.startsWith('M') ? month : date).padStart(part.length, '0'),
    );
  }

  parse(name: string): EventDay | undefined {
    const { event = this.onlyEvent, year, month, date } = this.expression.exec(name)?.groups ?? {};
    const day = year ? dayOfDate(Number(year), Number(month), Number(date)) : undefined;
    return day === undefined ? undefined : { event, day };
  }

  private spell(fill: (placeholder: string) => string, write = (text: string) => text): string {
    return this.parts.map((part, index) => (index % 2 ? fill(part) : write(part))).join('');
  }
}
