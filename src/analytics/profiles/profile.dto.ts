import { ApiProperty } from '@nestjs/swagger';
import { EventQuery } from '../../operations/common.dto';
import { DayInput } from '../../operations/input.decorators';
import { CountOutput, DayOutput, FlagOutput, USER_ID } from '../../operations/output.decorators';
import type { UserId } from '../../users/user-ids';
import { ToInput } from '../segments/selection.dto';

export class ProfileQuery extends EventQuery {
  @DayInput({ description: 'The first day. Default: so that the range has 30 days.' })
  from?: string;

  @ToInput()
  to?: string;
}

export class Activity {
  @FlagOutput('Whether the user was active on that day.')
  active!: boolean;
}

export class Profile {
  @ApiProperty({ allOf: [USER_ID], description: "The user's id." })
  userId!: UserId;

  @ApiProperty({
    type: 'array',
    items: { type: 'string', format: 'date' },
    description: 'The active days in the range.',
  })
  days!: string[];

  @DayOutput('The first active day of all history.', { nullable: true })
  firstSeen!: string | null;

  @DayOutput('The last active day of all history.', { nullable: true })
  lastSeen!: string | null;

  @CountOutput('Consecutive active days that reach today or yesterday.')
  currentStreak!: number;

  @CountOutput('The most consecutive active days in all history.')
  longestStreak!: number;
}
