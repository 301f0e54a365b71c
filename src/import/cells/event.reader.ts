import { parseEventName } from '../../config/event-name';
import { LIMITS } from '../../config/limits';
import type { Settings } from '../../config/settings';
import { tooManyEvents } from '../../store/catalog/catalog';
import { checkDecoded, isEmpty, standsForNoValue } from '../rows/cells';
import type { ImportFormat } from '../tables/formats';

export interface EventRules {
  settings: Settings;
  format: ImportFormat;
  /** The event of rows that name none. */
  defaultEvent: string;
  /** The events that already count toward the limit. */
  admitted: readonly string[];
  /** Refuses an event that `DAY_KEY` can give no key. */
  checkKey: (event: string) => void;
}

/** Reads events' names, and refuses new ones past the limit. */
export class EventReader {
  /** One copy of each name: a cell is a slice, which would keep its whole block of the file in memory. */
  private readonly events: Map<unknown, string>;

  constructor(
    private readonly field: string,
    private readonly rules: EventRules,
  ) {
    this.events = new Map(rules.admitted.map((event) => [event, event]));
  }

  read(value: unknown): string {
    const { defaultEvent, format, settings } = this.rules;
    const name = typeof value === 'string' ? value.trim() : value;
    const given = isEmpty(name) ? defaultEvent : name;
    const known = this.events.get(given);
    if (known !== undefined) return known;
    if (given === name && format === 'csv' && standsForNoValue(name as string)) return this.read('');

    const event = structuredClone(parseEventName(given, this.field));
    checkDecoded(event, this.field);
    this.rules.checkKey(event);
    if (this.events.size >= LIMITS.events && !settings.adoptedEvents.includes(event)) {
      throw tooManyEvents(event);
    }
    this.events.set(event, event);
    return event;
  }
}
