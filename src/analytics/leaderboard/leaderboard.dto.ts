import { LIMITS } from '../../config/limits';
import { ApiProperty } from '../../operations/api-property';
import { ChoiceInput, CountInput, RangeEndInput, UserIdInput } from '../../operations/input.decorators';
import { CountOutput, DayOutput, ListOutput, UserIdOutput } from '../../operations/output.decorators';
import type { UserId } from '../../users/user-ids';
import { FilterInput } from '../filter';
import { ToInput, Warned } from '../question.dto';
import { StreakQuery } from '../streaks';

export const DEFAULT_ENTRIES = 10;
export const DEFAULT_STREAK_DAYS_BACK = 365;
const RANKS = ['days', 'streak'] as const;

export class LeaderboardQuery extends StreakQuery {
  @ChoiceInput(RANKS, {
    description:
      'The score. `days` (default): the active days of the range. ' +
      '`streak`: the streak that reaches `to`, or the day before if `to` is today, cut at `from`.',
  })
  rank?: (typeof RANKS)[number];

  @RangeEndInput('first', {
    description:
      'The first day. Default: so that the range has 30 days; with `rank=streak`, ' +
      `${DEFAULT_STREAK_DAYS_BACK} days before \`to\`, or the first day that \`KEEP_DAYS\` has kept.`,
  })
  from?: string;

  @ToInput()
  to?: string;

  @CountInput(LIMITS.leaderboardEntries, {
    description: `How many users are listed. Default: ${DEFAULT_ENTRIES}.`,
  })
  limit?: number;

  @FilterInput()
  filter?: unknown;

  @UserIdInput({ description: 'A user whose score and rank the reply gives as `user`.', required: false })
  userId?: unknown;
}

const RANK = '1 plus the number of users with a higher score.';

class LeaderboardEntry {
  @UserIdOutput()
  userId!: UserId;

  @CountOutput('The active days, or the length of the streak.')
  score!: number;

  @CountOutput(RANK)
  rank!: number;
}

class Standing {
  @CountOutput('As in `entries`; 0 for a user who does not pass the filter.')
  score!: number;

  @CountOutput(`${RANK} Null for a score of 0.`, { nullable: true })
  rank!: number | null;
}

export class Leaderboard extends Warned {
  @DayOutput('The first day of the range.')
  from!: string;

  @DayOutput('The last day of the range.')
  to!: string;

  @ListOutput(LeaderboardEntry, 'Highest first, and ties in the order of lists. Nobody is listed with 0.')
  entries!: LeaderboardEntry[];

  @ApiProperty({ type: Standing, required: false, description: 'With `userId`: that user, listed or not.' })
  user?: Standing;
}
