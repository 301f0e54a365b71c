import type { Occasion } from '../../calendar/calendar';
import { MS_PER_DAY } from '../../calendar/day';
import { instantOf } from '../../calendar/day-parser';
import { InputError, quoted } from '../../errors';
import type { Visit } from '../../store';
import type { UserId } from '../../users/user-ids';
import { EventReader, IdReader, isEmpty, readTraitValue } from '../rows/cells';
import type { RowRules } from '../rows/row-reader';
import { TimeReader } from '../rows/times';
import { SEGMENT_TYPES } from '../rows/vendors';
import { type Fields, isFields, valueAt } from '../tables/table';

export interface Identity {
  id: UserId;
  /** In milliseconds since 1970. */
  time: number;
  /** Each good trait's new value; null clears it. */
  traits: Map<string, string | null>;
  /** Why each of the other traits was refused. */
  refusals: string[];
}

/** Reads one of Segment's messages, or refuses it with an `InputError`. It stores nothing. */
export class MessageReader {
  private readonly ids: IdReader;
  private readonly times: TimeReader;
  private readonly events: EventReader;

  constructor(private readonly rules: RowRules) {
    this.ids = new IdReader('userId', { ...rules, format: 'json' });
    this.times = new TimeReader('timestamp', rules);
    this.events = new EventReader('event', { ...rules, format: 'json' });
  }

  /** Undefined for a message that is skipped. */
  read(message: unknown): Visit | Identity | undefined {
    if (!isFields(message)) throw new InputError(`message must be an object, not ${quoted(message)}`);
    const { type, userId } = message;
    if (typeof type !== 'string')
      throw new InputError(`type must be text such as "track", not ${quoted(type)}`);
    if (isEmpty(userId)) return undefined;
    if (type === 'identify') return this.identityOf(message);
    return SEGMENT_TYPES[type] === true ? this.visitOf(message) : undefined;
  }

  private visitOf({ type, userId, event, timestamp, originalTimestamp }: Fields): Visit {
    const id = this.ids.read(userId);
    const { day, time } = this.occasionOf(timestamp ?? originalTimestamp);
    if (type === 'track' && isEmpty(typeof event === 'string' ? event.trim() : event)) {
      throw new InputError('event is required in a track message');
    }
    return { id, day, time, event: this.events.read(type === 'track' ? event : undefined) };
  }

  private occasionOf(timestamp: unknown): Occasion {
    const { now, today, zone } = this.rules;
    if (isEmpty(timestamp)) return { day: today, time: now };
    const { day, moment } = this.times.read(timestamp);
    return { day, time: moment && instantOf(moment, zone, now) };
  }

  private identityOf(message: Fields): Identity | undefined {
    const names = this.rules.settings.identifyTraits.filter((name) => givenIn(message, name) !== undefined);
    if (names.length === 0) return undefined;
    const id = this.ids.read(message.userId);
    const time = this.exactTimeOf(message.timestamp ?? message.originalTimestamp);
    const identity: Identity = { id, time, traits: new Map(), refusals: [] };
    for (const name of names) {
      try {
        identity.traits.set(name, readTraitValue(givenIn(message, name), `traits.${name}`, 'json'));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        identity.refusals.push(error.message);
      }
    }
    return identity;
  }

  /** It only puts `identify` messages in order, so one that cannot be read counts as none. */
  private exactTimeOf(timestamp: unknown): number {
    const { now, zone } = this.rules;
    try {
      const found = this.times.readAny(timestamp);
      const moment =
        typeof found === 'number' ? { ms: found * MS_PER_DAY, isLocal: true, seconds: 0 } : found;
      return instantOf(moment, zone, now) + moment.seconds * 1_000;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return now;
    }
  }
}

/** RudderStack's format has the traits under `context`. */
function givenIn(message: Fields, name: string): unknown {
  const own = valueAt(message, `traits.${name}`);
  return own === undefined ? valueAt(message, `context.traits.${name}`) : own;
}
