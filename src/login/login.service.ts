import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { type Day, formatDay } from '../calendar/day';
import { checkIdCount, LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { Metrics } from '../metrics/metrics';
import { Operation } from '../operations/operation.decorator';
import { Recorder } from '../store';
import { nextTurn } from '../timers';
import { type UserId, UserIds } from '../users/user-ids';
import { type BatchReceipt, Login, LoginBatch, type LoginReceipt } from './login.dto';

@Injectable()
export class LoginService {
  /** The single visits of this turn of the event loop, by day and event. */
  private readonly gathering = new Map<string, { ids: UserId[]; added: Promise<Set<UserId>> }>();

  constructor(
    private readonly recorder: Recorder,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {}

  @Operation(Login)
  async recordLogin({ userId, event, at, timeZone }: Login): Promise<LoginReceipt> {
    const id = this.userIds.parse(userId, 'userId');
    const day = this.calendar.dayOfVisit(at, timeZone);
    const added = await this.recordWithOthers(event ?? this.settings.defaultEvent, day, id);
    this.metrics.visits.inc(1);
    return { day: formatDay(day), added };
  }

  @Operation(LoginBatch)
  async recordBatch({ userIds, event, at, timeZone }: LoginBatch): Promise<BatchReceipt> {
    checkIdCount(userIds, LIMITS.batchIds);
    const ids = this.userIds.parseAll(userIds, 'userIds');
    const day = this.calendar.dayOfVisit(at, timeZone);
    await this.recorder.record(event ?? this.settings.defaultEvent, day, ids);
    this.metrics.visits.inc(ids.length);
    return { day: formatDay(day), received: ids.length };
  }

  /** Merges single visits into one write for each event and day. True for the one that put its user into that day. */
  private async recordWithOthers(event: string, day: Day, id: UserId): Promise<boolean> {
    const name = `${day} ${event}`;
    let batch = this.gathering.get(name);
    if (!batch) {
      const ids: UserId[] = [];
      const added = nextTurn().then(() => {
        this.gathering.delete(name);
        return this.recorder.recordAndTellNew(event, day, ids);
      });
      this.gathering.set(name, (batch = { ids, added }));
    }
    batch.ids.push(id);
    // Of equal visits in one batch, only the first finds its id still there.
    return (await batch.added).delete(id);
  }
}
