import type { Occasion } from '../../calendar/calendar';
import { instantOf } from '../../calendar/day-parser';
import { LIMITS } from '../../config/limits';
import { InputError, quoted } from '../../errors';
import type { Trait } from '../../sets/stored-set';
import { parseTraitValue, tooManyTraits, tooManyValues, type Visit } from '../../store';
import type { UserId } from '../../users/user-ids';
import { checkDecoded, EventReader, IdReader, isEmpty } from '../rows/cells';
import type { RowRules } from '../rows/row-reader';
import { TimeReader } from '../rows/times';
import { SEGMENT_TYPES } from '../rows/vendors';
import { type Fields, isFields, valueAt } from '../tables/table';

/** Each trait's new value; null clears it. */
type TraitValues = [name: string, value: string | null][];

export interface Identity {
  id: UserId;
  traits: TraitValues;
}

/** Reads one of Segment's messages, or refuses it with an `InputError`. It stores nothing. */
export class MessageReader {
  private readonly ids: IdReader;
  private readonly times: TimeReader;
  private readonly events: EventReader;
  private readonly identities: IdentifyReader;

  constructor(
    private readonly rules: RowRules,
    storedTraits: readonly Trait[],
  ) {
    this.ids = new IdReader('userId', { ...rules, format: 'json' });
    this.times = new TimeReader('timestamp', rules);
    this.events = new EventReader('event', { ...rules, format: 'json' });
    this.identities = new IdentifyReader(rules.settings.identifyTraits, storedTraits);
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
    if (!this.identities.hasTraits(message)) return undefined;
    // The id comes first, so that a bad message uses up none of the limits on traits.
    return { id: this.ids.read(message.userId), traits: this.identities.read(message) };
  }
}

/** Picks the listed traits from `identify` messages, and refuses a message that would pass a limit. */
class IdentifyReader {
  private readonly values: Map<string, Set<string>>;

  constructor(
    private readonly names: readonly string[],
    stored: readonly Trait[],
  ) {
    this.values = new Map(stored.map(({ name, values }) => [name, new Set(values)]));
  }

  hasTraits(message: Fields): boolean {
    return this.names.some((name) => givenIn(message, name) !== undefined);
  }

  read(message: Fields): TraitValues {
    const traits = this.names.flatMap((name): TraitValues => {
      const given = givenIn(message, name);
      if (typeof given === 'string') checkDecoded(given, `traits.${name}`);
      return given === undefined
        ? []
        : [[name, parseTraitValue(given === '' ? null : given, `traits.${name}`)]];
    });
    this.admit(traits.filter((trait): trait is [string, string] => trait[1] !== null));
    return traits;
  }

  private admit(traits: [name: string, value: string][]): void {
    let count = this.values.size;
    for (const [name, value] of traits) {
      const known = this.values.get(name);
      if (!known && ++count > LIMITS.traits) throw tooManyTraits(name);
      if (known && !known.has(value) && known.size >= LIMITS.traitValues) throw tooManyValues(name);
    }
    for (const [name, value] of traits)
      this.values.set(name, (this.values.get(name) ?? new Set<string>()).add(value));
  }
}

/** RudderStack's format has the traits under `context`. */
function givenIn(message: Fields, name: string): unknown {
  const own = valueAt(message, `traits.${name}`);
  return own === undefined ? valueAt(message, `context.traits.${name}`) : own;
}
