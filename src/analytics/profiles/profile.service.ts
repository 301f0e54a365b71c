import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { daysOf, formatDay } from '../../calendar/day';
import { parseDay } from '../../calendar/day.parser';
import { resolveReportRange } from '../../calendar/range';
import { Settings } from '../../config/settings';
import { EventQuery, UserDayPath, UserPath } from '../../operations/common.dto';
import { Operation } from '../../operations/operation.decorator';
import { UserReader } from '../../store/query/user.reader';
import { UserIds } from '../../users/user-ids';
import { type Activity, type Profile, ProfileQuery } from './profile.dto';
import { streaksOf } from './streaks';

@Injectable()
export class ProfileService {
  constructor(
    private readonly reader: UserReader,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(UserDayPath, EventQuery)
  async getActivity({
    id,
    day,
    event = this.settings.defaultEvent,
  }: UserDayPath & EventQuery): Promise<Activity> {
    const userId = this.userIds.parse(id, 'id');
    return { active: await this.reader.isActive(userId, event, parseDay(day, 'day', this.calendar.today())) };
  }

  @Operation(UserPath, ProfileQuery)
  async getProfile(input: UserPath & ProfileQuery): Promise<Profile> {
    const userId = this.userIds.parse(input.id, 'id');
    const today = this.calendar.today();
    const range = resolveReportRange(input, today);
    const days = await this.reader.activeDays(
      userId,
      input.event ?? this.settings.defaultEvent,
      daysOf(range),
    );
    return {
      userId,
      days: days.filter((day) => day >= range.from && day <= range.to).map(formatDay),
      firstSeen: days.length > 0 ? formatDay(days[0]!) : null,
      lastSeen: days.length > 0 ? formatDay(days.at(-1)!) : null,
      ...streaksOf(days, today),
    };
  }
}
