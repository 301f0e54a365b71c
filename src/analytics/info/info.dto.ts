import { type Role, WEEK_STARTS, type WeekStart } from '../../config/settings';
import { ApiProperty } from '../../operations/api-property';
import { CountOutput, DayOutput, ListOutput, TextOutput } from '../../operations/output.decorators';

class NextDrop {
  @DayOutput(
    'The day at whose start they are dropped, unless a run does so sooner. It is later that day if the clock is doubted.',
  )
  on!: string;

  @CountOutput('How many days that have records are dropped.')
  days!: number;

  @DayOutput('The first day that is kept after that.')
  firstKeptDay!: string;
}

export class Info {
  @TextOutput("Rollcall's version.")
  version!: string;

  @ApiProperty({
    enum: ['read', 'write', 'admin'],
    description:
      "The role of the caller's key: `write` for one that is in both `READ_KEYS` and `WRITE_KEYS`. " +
      'With no keys set, and in process, it is `admin`.',
  })
  role!: Role;

  @DayOutput("Today, in the service's time zone.")
  today!: string;

  @TextOutput('The IANA time zone in which days begin.')
  timeZone!: string;

  @ApiProperty({ enum: ['integer', 'string'], description: 'The kind of user ids.' })
  userIds!: 'integer' | 'string';

  @TextOutput('The event meant when none is named.')
  defaultEvent!: string;

  @CountOutput('The lowest integer id.')
  idBase!: number;

  @ApiProperty({ enum: WEEK_STARTS, description: 'The first day of a week, unless a report names another.' })
  weekStart!: WeekStart;

  @DayOutput('Days before this one were dropped by `KEEP_DAYS`; null if none was.', { nullable: true })
  firstKeptDay!: string | null;

  @CountOutput('For how many hours the times of visits are kept; null without `RECENT_HOURS`.', {
    nullable: true,
  })
  recentHours!: number | null;

  @ApiProperty({
    type: NextDrop,
    required: false,
    description:
      'The days that `KEEP_DAYS` drops next. Absent if none is old enough by then, or while Redis is away.',
  })
  nextDrop?: NextDrop;
}

class EventSummary {
  @TextOutput("The event's name.")
  name!: string;

  @DayOutput('The first day with a record.')
  firstDay!: string;

  @DayOutput('The last day with a record.')
  lastDay!: string;
}

export class EventList {
  @ListOutput(EventSummary, 'The events that have records, by name.')
  events!: EventSummary[];
}

export class EventStorage {
  @TextOutput("The event's name.")
  name!: string;

  @CountOutput('How many days are stored.')
  days!: number;

  @CountOutput('How many of those days are packed, in whole or in part.')
  packedDays!: number;

  @CountOutput('The size of its days, its summaries and its users of dropped days, without its properties.')
  bytes!: number;
}

class PropertyStorage {
  @TextOutput("The property's name.")
  name!: string;

  @CountOutput('The size of its days, over all values and events.')
  bytes!: number;
}

class TraitStorage {
  @TextOutput("The trait's name.")
  name!: string;

  @CountOutput("The size of its users' values.")
  bytes!: number;
}

export class Storage {
  @ListOutput(EventStorage, 'The events, by name.')
  events!: EventStorage[];

  @ApiProperty({
    type: [PropertyStorage],
    required: false,
    description: 'The properties, by name. Absent if there are none.',
  })
  properties?: PropertyStorage[];

  @ListOutput(TraitStorage, 'The traits, by name.')
  traits!: TraitStorage[];

  @CountOutput('The size of the minutes and hours of `RECENT_HOURS`; absent if none are noted.', {
    required: false,
  })
  recentBytes?: number;

  @CountOutput("Redis's `used_memory`, summed over the masters. It includes other programs' keys.")
  usedBytes!: number;

  @CountOutput("Redis's `maxmemory`, summed over the masters; null if one of them has no limit.", {
    nullable: true,
  })
  maxBytes!: number | null;
}
