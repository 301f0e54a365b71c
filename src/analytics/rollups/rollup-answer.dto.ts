import { ApiProperty, IntersectionType } from '../../operations/api-property';
import { ChoiceInput } from '../../operations/input.decorators';
import { CountOutput, FlagOutput, RollupWindow, TimeOutput } from '../../operations/output.decorators';
import { ROLLUP_NAMES, type RollupName } from '../../sets/rollups';
import { Warned } from '../question.dto';

export class RollupPath {
  @ChoiceInput(ROLLUP_NAMES, {
    description:
      '`week_logined`: active on every one of the 7 days before today. ' +
      '`month_loginOnce`: active on any of the 30 days before today.',
    required: true,
    example: 'week_logined',
  })
  name!: RollupName;
}

export class RollupAnswer extends IntersectionType(RollupWindow, Warned) {
  @ApiProperty({ enum: ROLLUP_NAMES, description: 'Its name, which is its key in Redis too.' })
  name!: RollupName;

  @CountOutput('The exact number of users.')
  count!: number;

  @FlagOutput('True if the count is from the key; false if the key was behind and the days were read.')
  precomputed!: boolean;

  @TimeOutput('When the count was computed.')
  computedAt!: string;
}
