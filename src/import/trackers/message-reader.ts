import type { Day } from '../../calendar/day';
import { InputError, quoted } from '../../errors';
import type { UserId } from '../../users/user-ids';
import { EventReader } from '../cells/event.reader';
import { IdReader } from '../cells/id.reader';
import { isEmpty } from '../rows/cells';
import type { RowRules } from '../rows/row.rules';
import { TimeReader } from '../rows/times';
import { SEGMENT_TYPES } from '../rows/vendors';
import { isFields } from '../tables/json/fields';
import type { Fields } from '../tables/table';
import type { IdentifyReader, TraitValues } from './identify.reader';

export interface Activity {
  id: UserId;
  day: Day;
  event: string;
}

export interface Identity {
  id: UserId;
  traits: TraitValues;
}

/** Reads one of Segment's messages, or refuses it with an `InputError`. It stores nothing. */
export class MessageReader {
  private readonly ids: IdReader;
  private readonly times: TimeReader;
  private readonly events: EventReader;

  constructor(
    private readonly rules: RowRules,
    private readonly identities: IdentifyReader,
  ) {
    this.ids = new IdReader('userId', { ...rules, format: 'json' });
    this.times = new TimeReader('timestamp', rules);
    this.events = new EventReader('event', { ...rules, format: 'json' });
  }

  /** Undefined for a message that is skipped. */
  read(message: unknown): Activity | Identity | undefined {
    if (!isFields(message)) throw new InputError(`message must be an object, not ${quoted(message)}`);
    const { type, userId } = message;
    if (typeof type !== 'string')
      throw new InputError(`type must be text such as "track", not ${quoted(type)}`);
    if (isEmpty(userId)) return undefined;
    if (type === 'identify') return this.identityOf(message);
    return SEGMENT_TYPES[type] === true ? this.activityOf(message) : undefined;
  }

  private activityOf({ type, userId, event, timestamp, originalTimestamp }: Fields): Activity {
    const id = this.ids.read(userId);
    const time = timestamp ?? originalTimestamp;
    const day = isEmpty(time) ? this.rules.today : this.times.read(time);
    if (type === 'track' && isEmpty(typeof event === 'string' ? event.trim() : event)) {
      throw new InputError('event is required in a track message');
    }
    return { id, day, event: this.events.read(type === 'track' ? event : undefined) };
  }

  private identityOf(message: Fields): Identity | undefined {
    if (!this.identities.hasTraits(message)) return undefined;
    // The id comes first, so that a bad message uses up none of the limits on traits.
    return { id: this.ids.read(message.userId), traits: this.identities.read(message) };
  }
}
