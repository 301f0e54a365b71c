import type { Day } from '../../calendar/day';
import { DEFAULT_DAY_KEY } from '../../config/day-key';
import { EVENT_NAME } from '../../config/names';
import { InputError, quoted } from '../../errors';
import { DayPattern, type EventDay } from '../../layout/day.pattern';

/** What the names of Rollcall's other keys begin with, after the prefix and the shard's tag. */
export const OWN = 'rollcall:';

/** The names of all events' days: by `DAY_KEY` where it covers the event, and otherwise by the default. */
export class DayNames {
  /** Each day's name begins with one of these. */
  readonly starts: string[];
  private readonly patterns: DayPattern[];

  constructor(dayKey = DEFAULT_DAY_KEY, defaultEvent = '') {
    const given = new DayPattern(dayKey, defaultEvent);
    this.patterns = dayKey.includes('{event}') ? [given] : [given, new DayPattern(DEFAULT_DAY_KEY)];
    this.starts = this.patterns.map(({ text }) => text.slice(0, text.indexOf('{')));
  }

  /** See `DayPattern.globOf`. */
  globsOf(start = ''): string[] {
    return this.patterns.map((pattern) => pattern.globOf(start));
  }

  nameOf(event: string, day: Day): string {
    const pattern = this.patternOf(event);
    const name = pattern.nameOf(event, day);
    if (!name.startsWith(OWN)) return name;
    throw new InputError(
      `With DAY_KEY=${pattern.text}, the event ${quoted(event)} would overwrite Rollcall's own keys; choose another name`,
    );
  }

  parse(name: string): EventDay | undefined {
    if (name.startsWith(OWN)) return undefined;
    for (const pattern of this.patterns) {
      const found = pattern.parse(name);
      if (found && EVENT_NAME.test(found.event) && this.patternOf(found.event) === pattern) return found;
    }
    return undefined;
  }

  private patternOf(event: string): DayPattern {
    return this.patterns.find((pattern) => pattern.covers(event))!;
  }
}
