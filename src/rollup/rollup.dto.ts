import { ApiProperty } from '../operations/api-property';
import {
  CountOutput,
  FlagOutput,
  ListOutput,
  RollupWindow,
  TextOutput,
  TimeOutput,
} from '../operations/output.decorators';
import { ROLLUP_NAMES, type RollupName } from '../sets/rollups';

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

export class SnapshotState {
  @TextOutput(
    "Its key in Redis. With `LAYOUT=sharded`, each shard has one, with the shard's tag after `KEY_PREFIX`.",
  )
  key!: string;

  @CountOutput('How many users the key holds.')
  count!: number;

  @TimeOutput('When it was last built.', { nullable: true })
  computedAt!: string | null;

  @TextOutput('Why the last build failed; null if it did not.', { nullable: true })
  lastError!: string | null;
}

export class SnapshotStatus extends SnapshotState {
  @TextOutput("The saved segment's name.")
  name!: string;

  @FlagOutput('Whether it was built today, from the definitions as they are now, and is not lost.')
  current!: boolean;

  @CountOutput('How long the last build took, in milliseconds.', { nullable: true })
  durationMs!: number | null;
}

export class RollupStatusList {
  @ListOutput(RollupStatus, 'The two built-in rollups.')
  rollups!: RollupStatus[];

  @ListOutput(SnapshotStatus, 'The saved segments with `rollup`, sorted by name.')
  snapshots!: SnapshotStatus[];
}
