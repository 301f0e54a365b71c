import { ApiProperty } from '@nestjs/swagger';
import { DEFAULT_PAGE_IDS, LIMITS } from '../../config/limits';
import { ChoiceInput, CountInput, DayInput, TextInput } from '../../operations/input.decorators';
import { CountOutput, DayOutput, TextOutput, USER_ID } from '../../operations/output.decorators';
import type { UserId } from '../../users/user-ids';
import { AskedEventQuery } from '../question.dto';
import { Warned } from '../warnings/warnings.dto';
import { type Match, MATCHES } from './selection';

export const LimitInput = (): PropertyDecorator =>
  CountInput(LIMITS.pageIds, { description: `How many ids a page holds. Default: ${DEFAULT_PAGE_IDS}.` });

export const CursorInput = (): PropertyDecorator =>
  TextInput({ description: 'The `nextCursor` of the page before. Send the other parameters unchanged.' });

export const ToInput = (): PropertyDecorator =>
  DayInput({ description: 'The last day, included. Default: today.' });

export class Selection extends AskedEventQuery {
  @DayInput({
    description: 'The first day. Default: `to`; in a segment it is required, unless `match` is `ever`.',
  })
  from?: string;

  @ToInput()
  to?: string;

  @ChoiceInput(MATCHES, {
    description:
      '`any` (default): active on at least one day of the range. `all`: on every day of it. ' +
      '`first`: whose first day ever lies in it. `ever`: active on any day at all; takes no range.',
  })
  match?: Match;

  @CountInput(LIMITS.countedDays, {
    description: 'In place of `match`: active on at least this many days of the range.',
  })
  minDays?: number;

  @CountInput(LIMITS.countedDays, {
    description: 'With `minDays`: they must lie within this many consecutive days of the range.',
  })
  within?: number;

  @CountInput(LIMITS.countedDays, {
    description: 'In place of `match`: active on at least this many days of the range in a row.',
  })
  minStreak?: number;
}

export class SelectionPageQuery extends Selection {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class PageQuery {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class Count extends Warned {
  @CountOutput('The exact number of users.')
  count!: number;
}

export class SelectionCount extends Count {
  @DayOutput('The first day; null with `match=ever`.', { nullable: true })
  from!: string | null;

  @DayOutput('The last day; null with `match=ever`.', { nullable: true })
  to!: string | null;
}

export class Page extends Warned {
  @ApiProperty({
    type: 'array',
    items: USER_ID,
    example: [42, 43],
    description: 'Integer ids ascend; string ids come in a stable order.',
  })
  userIds!: UserId[];

  @TextOutput('The `cursor` of the next page; null when nobody follows.', { nullable: true })
  nextCursor!: string | null;
}
