import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { formatDay } from '../calendar/day';
import { checkIdCount, LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { Metrics } from '../metrics/metrics';
import { Operation } from '../operations/operation.decorator';
import { VisitRecorder } from '../store/work/recorder';
import { UserIds } from '../users/user-ids';
import { LoginBatcher } from './login.batcher';
import { type BatchReceipt, Login, LoginBatch, type LoginReceipt } from './login.dto';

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

  @Operation(Login)
  async recordLogin({ userId, event, at }: Login): Promise<LoginReceipt> {
    const id = this.userIds.parse(userId, 'userId');
    const day = this.calendar.dayOfLogin(at);
    const added = await this.batcher.record(event ?? this.settings.defaultEvent, day, id);
    this.metrics.logins.inc(1);
    return { day: formatDay(day), added };
  }

  @Operation(LoginBatch)
  async recordBatch({ userIds, event, at }: LoginBatch): Promise<BatchReceipt> {
    checkIdCount(userIds, LIMITS.batchIds);
    const ids = this.userIds.parseAll(userIds, 'userIds');
    const day = this.calendar.dayOfLogin(at);
    await this.recorder.record(event ?? this.settings.defaultEvent, day, ids);
    this.metrics.logins.inc(ids.length);
    return { day: formatDay(day), received: ids.length };
  }
}
