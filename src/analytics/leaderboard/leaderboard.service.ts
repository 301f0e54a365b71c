import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, type DayRange, formatRange } from '../../calendar/day';
import { checkLength, resolveRange, resolveReportRange } from '../../calendar/range';
import { LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { Operation } from '../../operations/operation.decorator';
import { restrict } from '../../sets/restrict';
import { tallyOf } from '../../sets/tally';
import { eachDay } from '../../sets/user-set';
import { Inventory, Ranker } from '../../store';
import { UserIds } from '../../users/user-ids';
import { SegmentResolver, type Selected } from '../segments/segment-resolver';
import { streakDays } from '../streaks';
import { Warnings } from '../warnings';
import {
  DEFAULT_ENTRIES,
  DEFAULT_STREAK_DAYS_BACK,
  type Leaderboard,
  LeaderboardQuery,
} from './leaderboard.dto';

/** A user's score is the number of sets that they are in, of one for each day. */
@Injectable()
export class LeaderboardService {
  constructor(
    private readonly ranker: Ranker,
    private readonly resolver: SegmentResolver,
    private readonly inventory: Inventory,
    private readonly warnings: Warnings,
    private readonly userIds: UserIds,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(LeaderboardQuery)
  async reportLeaderboard(input: LeaderboardQuery, signal?: AbortSignal): Promise<Leaderboard> {
    const { event = this.settings.defaultEvent, restEvent = event, limit = DEFAULT_ENTRIES } = input;
    const userId = input.userId === undefined ? undefined : this.userIds.parse(input.userId, 'userId');
    const today = this.calendar.today(input.timeZone);
    const range = checkLength(await this.rangeOf(input, today), LIMITS.leaderboardDays, 'a leaderboard');
    const scores = tallyOf(
      input.rank === 'streak' ? streakDays(event, range, input, today) : eachDay(event, range),
    );

    const answer = (filter?: Selected): Promise<Omit<Leaderboard, 'from' | 'to'>> =>
      this.warnings.attach(
        [{ event, range }, { event: restEvent, range }, ...(filter?.subjects ?? [])],
        this.ranker.rank(filter ? restrict(scores, filter.users) : scores, { limit, userId, signal }),
      );
    const filter = await this.resolver.resolveFilter(input.filter, today);
    return { ...formatRange(range), ...(await (filter ? filter.ask(answer) : answer())) };
  }

  /** By default a streak is cut where days have been dropped, as in a profile. */
  private async rangeOf(input: LeaderboardQuery, today: Day): Promise<DayRange> {
    if (input.rank !== 'streak') return resolveReportRange(input, today);
    const firstKept = (await this.inventory.firstKeptDay()) ?? -Infinity;
    return resolveRange(input, today, (to) =>
      Math.max(to - DEFAULT_STREAK_DAYS_BACK, Math.min(firstKept, to)),
    );
  }
}
