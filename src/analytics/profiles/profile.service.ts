import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { Calendar } from '../../calendar/calendar';
import { type Day, type DayRange, daysOf, formatDay } from '../../calendar/day';
import { parseDay } from '../../calendar/day.parser';
import { resolveReportRange } from '../../calendar/range';
import { Settings } from '../../config/settings';
import { UserDayPath, UserPath } from '../../operations/common.dto';
import { Operation } from '../../operations/operation.decorator';
import { ANY_EVENT } from '../../sets/user-set';
import { Catalog } from '../../store/catalog/catalog';
import { UserReader } from '../../store/query/user.reader';
import { TraitReader } from '../../store/traits/trait.reader';
import { type UserId, UserIds } from '../../users/user-ids';
import { AskedEventQuery } from '../names.dto';
import { Warnings } from '../warnings/warnings';
import { type Activity, type Profile, ProfileQuery, type UserEvents } from './profile.dto';
import { streaksOf } from './streaks';

/** Few enough that a login never queues for long behind a user with a thousand events. */
const EVENTS_AT_ONCE = 4;

/** Answers questions about one user. */
@Injectable()
export class ProfileService {
  constructor(
    private readonly reader: UserReader,
    private readonly traits: TraitReader,
    private readonly catalog: Catalog,
    private readonly warnings: Warnings,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(UserDayPath, AskedEventQuery)
  async getActivity(input: UserDayPath & AskedEventQuery): Promise<Activity> {
    const { event = this.settings.defaultEvent } = input;
    const userId = this.userIds.parse(input.id, 'id');
    const day = parseDay(input.day, 'day', this.calendar.today());
    const found = this.forEvents(event, (name) => this.reader.isActive(userId, name, day));
    const activity = found.then((answers) => ({ active: answers.includes(true) }));
    return this.warnings.attach([{ event, range: { from: day, to: day } }], activity);
  }

  @Operation(UserPath, ProfileQuery)
  async getProfile(input: UserPath & ProfileQuery): Promise<Profile> {
    const { event = this.settings.defaultEvent } = input;
    const userId = this.userIds.parse(input.id, 'id');
    const today = this.calendar.today();
    const range = resolveReportRange(input, today);
    return this.warnings.attach([{ event, range }], this.profileOf(userId, event, range, today));
  }

  @Operation(UserPath)
  async getUserEvents({ id }: UserPath): Promise<UserEvents> {
    const userId = this.userIds.parse(id, 'id');
    const recent = daysOf(resolveReportRange({}, this.calendar.today()));
    const events = await this.forEvents(ANY_EVENT, async (name) => {
      const { days, seenEarlier } = await this.reader.activeDays(userId, name, recent);
      return { name, days: days.map(formatDay), ...(seenEarlier && { seenEarlier }) };
    });
    return {
      userId,
      events: events.filter(({ days, seenEarlier }) => days.length > 0 || seenEarlier),
      traits: await this.traitsOf(userId),
    };
  }

  private async profileOf(userId: UserId, event: string, range: DayRange, today: Day): Promise<Profile> {
    const [daysOfEvents, traits] = await Promise.all([
      this.forEvents(event, (name) => this.reader.activeDays(userId, name, daysOf(range))),
      this.traitsOf(userId),
    ]);
    const days = [...new Set(daysOfEvents.flatMap((own) => own.days))].sort((a, b) => a - b);
    return {
      userId,
      days: days.filter((day) => day >= range.from && day <= range.to).map(formatDay),
      firstSeen: days.length > 0 ? formatDay(days[0]!) : null,
      lastSeen: days.length > 0 ? formatDay(days.at(-1)!) : null,
      seenEarlier: daysOfEvents.some(({ seenEarlier }) => seenEarlier),
      ...streaksOf(days, today),
      traits,
    };
  }

  /** Reads one event, or for `*` each of them, in the order of their names. */
  private async forEvents<Result>(event: string, read: (name: string) => Promise<Result>): Promise<Result[]> {
    if (event !== ANY_EVENT) return [await read(event)];
    const names = new Set([...this.settings.adoptedEvents, ...(await this.catalog.admitted())]);
    return pMap([...names].sort(), read, { concurrency: EVENTS_AT_ONCE });
  }

  private async traitsOf(userId: UserId): Promise<Record<string, string>> {
    const [offset] = await this.userIds.find([userId]);
    return this.traits.ofUser(offset);
  }
}
