import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, type DayRange, daysOf, formatDay } from '../../calendar/day';
import { parseDay } from '../../calendar/day-parser';
import { resolveReportRange } from '../../calendar/range';
import { Settings } from '../../config/settings';
import { UserDayPath, UserPath } from '../../operations/common.dto';
import { Operation } from '../../operations/operation.decorator';
import { ANY_EVENT } from '../../sets/series';
import { UserReader } from '../../store';
import { flatMapInTurns, forEachInTurns } from '../../turns';
import { type UserId, UserIds } from '../../users/user-ids';
import { AskedEventQuery } from '../question.dto';
import { Warnings } from '../warnings';
import { type Activity, type Profile, ProfileQuery, type UserEvents } from './profile.dto';

/** Answers questions about one user. */
@Injectable()
export class ProfileService {
  constructor(
    private readonly reader: UserReader,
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
    const activity = this.reader.isActive(userId, event, day).then((active) => ({ active }));
    return this.warnings.attach([{ event, range: { from: day, to: day } }], activity);
  }

  @Operation(UserPath, ProfileQuery)
  async getProfile(input: UserPath & ProfileQuery): Promise<Profile> {
    const { event = this.settings.defaultEvent } = input;
    const userId = this.userIds.parse(input.id, 'id');
    const today = this.calendar.today();
    const range = resolveReportRange(input, today);
    // A caller who names no range gets those of the last 30 days that are kept.
    const neededFrom = (input.from ?? input.to) === undefined ? undefined : range.from;
    return this.warnings.attach([{ event, range }], this.profileOf(userId, event, range, today, neededFrom));
  }

  @Operation(UserPath)
  async getUserEvents({ id }: UserPath): Promise<UserEvents> {
    const userId = this.userIds.parse(id, 'id');
    const recent = daysOf(resolveReportRange({}, this.calendar.today()));
    const found = [...(await this.reader.activeDays(userId, ANY_EVENT, recent))].sort(([a], [b]) =>
      a < b ? -1 : 1,
    );
    const events = await flatMapInTurns(found, ([name, { days, seenEarlier }]) =>
      days.length > 0 || seenEarlier
        ? [{ name, days: days.map(formatDay), ...(seenEarlier && { seenEarlier }) }]
        : [],
    );
    return { userId, events, traits: await this.reader.traitsOf(userId) };
  }

  private async profileOf(
    userId: UserId,
    event: string,
    range: DayRange,
    today: Day,
    neededFrom?: Day,
  ): Promise<Profile> {
    const [byEvent, traits] = await Promise.all([
      this.reader.activeDays(userId, event, daysOf(range), neededFrom),
      this.reader.traitsOf(userId),
    ]);
    const distinct = new Set<Day>();
    await forEachInTurns(byEvent.values(), undefined, (own) => own.days.forEach((day) => distinct.add(day)));
    const days = [...distinct].sort((a, b) => a - b);
    return {
      userId,
      days: days.filter((day) => day >= range.from && day <= range.to).map(formatDay),
      firstSeen: days.length > 0 ? formatDay(days[0]!) : null,
      lastSeen: days.length > 0 ? formatDay(days.at(-1)!) : null,
      seenEarlier: [...byEvent.values()].some(({ seenEarlier }) => seenEarlier),
      ...streaksOf(days, today),
      traits,
    };
  }
}

/** The lengths of runs of consecutive days, given in order. The current one ends today or yesterday: tomorrow is not part of it yet. */
function streaksOf(days: readonly Day[], today: Day): Pick<Profile, 'currentStreak' | 'longestStreak'> {
  const streaks = { currentStreak: 0, longestStreak: 0 };
  let length = 0;
  days.forEach((day, index) => {
    length = days[index - 1] === day - 1 ? length + 1 : 1;
    streaks.longestStreak = Math.max(streaks.longestStreak, length);
    if (day === today || day === today - 1) streaks.currentStreak = length;
  });
  return streaks;
}
