import type { Day } from '../calendar/day';
import { parseEventName } from '../config/event-name';
import { LIMITS } from '../config/limits';
import type { Settings } from '../config/settings';
import { InputError } from '../errors';
import { tooManyEvents } from '../store/catalog/catalog';
import type { UserId, UserIds } from '../users/user-ids';
import { checkDecoded, checkTextCell, integerIdOf, standsForNoValue } from './cells/cell.spellings';
import { TimeReader, type TimeRules } from './cells/time.reader';
import type { ImportOptions } from './import.options';
import type { Columns } from './tables/columns';
import type { Cells } from './tables/table';

export interface Visit {
  id: UserId;
  day: Day;
  event: string;
}

export interface RowRules extends TimeRules, Pick<ImportOptions, 'format'> {
  settings: Settings;
  userIds: UserIds;
  defaultEvent: string;
  /** The events that count toward the limit already. */
  admitted: readonly string[];
}

/** Reads a row's values, or refuses it with an `InputError`. It stores nothing, so a dry run judges alike. */
export class RowReader {
  private readonly times: TimeReader;
  /** One copy of each name: a cell is a slice, which would keep its whole block of the file in memory. */
  private readonly events: Map<unknown, string>;

  constructor(
    private readonly columns: Columns,
    private readonly rules: RowRules,
  ) {
    this.times = new TimeReader(columns.time, rules);
    this.events = new Map(rules.admitted.map((event) => [event, event]));
  }

  read({ user, time, event }: Cells): Visit {
    const { columns } = this;
    if (isEmpty(user) || isEmpty(time)) {
      throw new InputError(`${isEmpty(user) ? columns.user : columns.time} is empty`);
    }
    // The event comes last, so that a bad row uses up none of the limit.
    return { id: this.idOf(user), day: this.times.read(time), event: this.eventOf(event) };
  }

  private idOf(value: unknown): UserId {
    const [{ userIds, settings, format }, field] = [this.rules, this.columns.user];
    if (typeof value !== 'string') return userIds.parse(value, field);
    if (settings.userIds === 'integer') {
      return userIds.read(value) ?? userIds.parse(integerIdOf(value, field), field);
    }
    checkDecoded(value, field);
    if (format === 'csv') checkTextCell(value, field);
    return userIds.parse(value, field);
  }

  private eventOf(value: unknown): string {
    const name = typeof value === 'string' ? value.trim() : value;
    const given = isEmpty(name) ? this.rules.defaultEvent : name;
    const known = this.events.get(given);
    if (known !== undefined) return known;
    if (given === name && this.rules.format === 'csv' && standsForNoValue(name as string))
      return this.eventOf('');

    const event = structuredClone(parseEventName(given, this.columns.event ?? 'event'));
    if (this.events.size >= LIMITS.events && !this.rules.settings.adoptedEvents.includes(event)) {
      throw tooManyEvents(event);
    }
    this.events.set(event, event);
    return event;
  }
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}
