import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { parseDay } from '../calendar/day-parser';
import { resolveRange } from '../calendar/range';
import { checkIdCount, LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { InputError } from '../errors';
import { EventQuery, UserDayPath } from '../operations/common.dto';
import { Operation } from '../operations/operation.decorator';
import { Eraser, Remover, Upkeep } from '../store';
import { UserIds } from '../users/user-ids';
import { DroppedEvents, DroppedRange, Erasure, EventPath, EventPrefix } from './removal.dto';

@Injectable()
export class RemovalService {
  constructor(
    private readonly remover: Remover,
    private readonly eraser: Eraser,
    private readonly upkeep: Upkeep,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(UserDayPath, EventQuery)
  async removeRecord({
    id,
    day,
    event = this.settings.defaultEvent,
  }: UserDayPath & EventQuery): Promise<void> {
    await this.upkeep.checkFormat();
    await this.remover.removeVisit(
      this.userIds.parse(id, 'id'),
      event,
      parseDay(day, 'day', this.calendar.today()),
    );
  }

  @Operation(EventPath, DroppedRange)
  async dropDays({ event, from, to }: EventPath & DroppedRange): Promise<void> {
    await this.upkeep.checkFormat();
    if (from === undefined && to === undefined) return this.remover.removeEvents([event], event);
    if (from === undefined || to === undefined) {
      throw new InputError(
        `${from === undefined ? 'from' : 'to'} is required too; or leave out both from and to, to delete the whole event`,
      );
    }
    await this.remover.removeDays(event, resolveRange({ from, to }, this.calendar.today()));
  }

  @Operation(EventPrefix)
  async dropEvents({ prefix, dryRun }: EventPrefix): Promise<DroppedEvents> {
    await this.upkeep.checkFormat();
    const events = await this.remover.eventsStarting(prefix);
    if (!dryRun && events.length > 0) await this.remover.removeEvents(events, prefix);
    return { events };
  }

  @Operation(Erasure)
  async eraseUsers({ userIds }: Erasure, signal?: AbortSignal): Promise<void> {
    checkIdCount(userIds, LIMITS.eraseIds);
    await this.upkeep.checkFormat();
    await this.eraser.erase(this.userIds.parseAll(userIds, 'userIds'), signal);
  }
}
