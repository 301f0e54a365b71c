import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { parseDay } from '../calendar/day.parser';
import { type RangeInput, resolveRange } from '../calendar/range';
import { checkIdCount, LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { RecordRemover } from './record.remover';
import { UserEraser } from './user.eraser';
import { UserIds } from '../users/user-ids';

@Injectable()
export class RemovalService {
  constructor(
    private readonly remover: RecordRemover,
    private readonly eraser: UserEraser,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  async removeRecord(id: unknown, day: string, event = this.settings.defaultEvent): Promise<void> {
    await this.remover.removeRecord(
      this.userIds.parse(id, 'id'),
      event,
      parseDay(day, 'day', this.calendar.today()),
    );
  }

  async dropDays(event: string, range: Required<RangeInput>): Promise<void> {
    await this.remover.dropDays(event, resolveRange(range, this.calendar.today()));
  }

  async erase(userIds: readonly unknown[]): Promise<void> {
    checkIdCount(userIds, LIMITS.eraseIds);
    await this.eraser.erase(this.userIds.parseAll(userIds, 'userIds'));
  }
}
