import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { daysOf, formatDay } from '../../calendar/day';
import { parseDay } from '../../calendar/day.parser';
import { type RangeInput, resolveReportRange } from '../../calendar/range';
import { Settings } from '../../config/settings';
import { UserReader } from '../../store/query/user.reader';
import { type UserId, UserIds } from '../../users/user-ids';
import { type Streaks, streaksOf } from './streaks';

export interface Profile extends Streaks {
  userId: UserId;
  days: string[];
  firstSeen: string | null;
  lastSeen: string | null;
}

@Injectable()
export class ProfileService {
  constructor(
    private readonly reader: UserReader,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  async isActive(id: unknown, day: string, event = this.settings.defaultEvent): Promise<{ active: boolean }> {
    const userId = this.userIds.parse(id, 'id');
    return { active: await this.reader.isActive(userId, event, parseDay(day, 'day', this.calendar.today())) };
  }

  async profile(id: unknown, input: RangeInput & { event?: string }): Promise<Profile> {
    const userId = this.userIds.parse(id, 'id');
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
