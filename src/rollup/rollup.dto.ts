import { ApiProperty } from '@nestjs/swagger';
import {
  CountOutput,
  FlagOutput,
  ListOutput,
  RollupWindow,
  TextOutput,
  TimeOutput,
} from '../operations/output.decorators';
import { ROLLUP_NAMES, type RollupName } from '../store/rollups/rollup.definition';

export class RollupStatus extends RollupWindow {
  @ApiProperty({ enum: ROLLUP_NAMES, description: 'Its name, which is its key in Redis too.' })
  name!: RollupName;

  @FlagOutput('Whether its key covers this window, and every write to it.')
  current!: boolean;

  @TimeOutput('When its key was last built.', { nullable: true })
  computedAt!: string | null;

  @CountOutput('How long the last run took, in milliseconds.', { nullable: true })
  durationMs!: number | null;

  @TextOutput('Why the last run failed; null if it did not.', { nullable: true })
  lastError!: string | null;
}

export class RollupStatusList {
  @ListOutput(RollupStatus, 'Both rollups.')
  rollups!: RollupStatus[];
}
