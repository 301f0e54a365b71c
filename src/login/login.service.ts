import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { formatDay } from '../calendar/day';
import { checkIdCount, LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { Metrics } from '../observability/metrics';
import { VisitRecorder } from '../store/days/visit.recorder';
import { UserIds } from '../users/user-ids';
import { LoginBatcher } from './login.batcher';

interface Occasion {
  event?: string;
  at?: string;
}

@Injectable()
export class LoginService {
  constructor(
    private readonly batcher: LoginBatcher,
    private readonly recorder: VisitRecorder,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {}

  async record({ userId, event, at }: Occasion & { userId: unknown }): Promise<{ day: string }> {
    const id = this.userIds.parse(userId, 'userId');
    const day = this.calendar.dayOfLogin(at);
    await this.batcher.record(event ?? this.settings.defaultEvent, day, id);
    this.metrics.countLogins(1);
    return { day: formatDay(day) };
  }

  async recordBatch({
    userIds,
    event,
    at,
  }: Occasion & { userIds: unknown[] }): Promise<{ day: string; received: number }> {
    checkIdCount(userIds, LIMITS.batchIds);
    const ids = this.userIds.parseAll(userIds, 'userIds');
    const day = this.calendar.dayOfLogin(at);
    await this.recorder.record(event ?? this.settings.defaultEvent, day, ids);
    this.metrics.countLogins(ids.length);
    return { day: formatDay(day), received: ids.length };
  }
}
