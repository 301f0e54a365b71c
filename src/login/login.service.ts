import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { formatDay } from '../calendar/day';
import { checkIdCount, LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { Metrics } from '../metrics/metrics';
import { Operation } from '../operations/operation.decorator';
import { Recorder, type Visit } from '../store';
import { nextTurn } from '../timers';
import { type UserId, UserIds } from '../users/user-ids';
import { type BatchReceipt, Login, LoginBatch, type LoginReceipt } from './login.dto';

@Injectable()
export class LoginService {
  /** The single visits of this turn of the event loop, by day and event. */
  private readonly gathering = new Map<string, { visits: Visit[]; added: Promise<Set<UserId>> }>();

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
    const { day, time } = this.calendar.occasionOf(at, timeZone);
    const added = await this.recordWithOthers({ event: event ?? this.settings.defaultEvent, day, time, id });
    this.metrics.visits.inc(1);
    return { day: formatDay(day), added };
  }

  @Operation(LoginBatch)
  async recordBatch({ userIds, event, at, timeZone }: LoginBatch): Promise<BatchReceipt> {
    checkIdCount(userIds, LIMITS.batchIds);
    const ids = this.userIds.parseAll(userIds, 'userIds');
    const occasion = this.calendar.occasionOf(at, timeZone);
    await this.recorder.record(event ?? this.settings.defaultEvent, occasion, ids);
    this.metrics.visits.inc(ids.length);
    const { recentHours } = this.recorder;
    return { day: formatDay(occasion.day), received: ids.length, ...(recentHours > 0 && { recentHours }) };
  }

  /** Merges single visits into one write for each event and day. True for the one that put its user into that day. */
  private async recordWithOthers(visit: Visit): Promise<boolean> {
    const name = `${visit.day} ${visit.event}`;
    let batch = this.gathering.get(name);
    if (!batch) {
      const visits: Visit[] = [];
      const added = nextTurn().then(() => {
        this.gathering.delete(name);
        return this.recorder.recordAndTellNew(visits);
      });
      this.gathering.set(name, (batch = { visits, added }));
    }
    batch.visits.push(visit);
    // Of equal visits in one batch, only the first finds its id still there.
    return (await batch.added).delete(visit.id);
  }
}
