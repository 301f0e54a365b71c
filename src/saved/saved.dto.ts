import { NameInput, Warned } from '../analytics/question.dto';
import { SegmentQuestion } from '../analytics/segments/segment.dto';
import { grouped } from '../errors';
import { ApiProperty, IntersectionType } from '../operations/api-property';
import { FlagInput, Input, TextInput } from '../operations/input.decorators';
import { ListOutput, SEGMENT, TextOutput } from '../operations/output.decorators';
import { SnapshotState } from '../rollup/rollup.dto';

const MAX_DESCRIPTION_CHARACTERS = 1_000;

export class SavedPath {
  @NameInput({ description: "The saved segment's name.", required: true, example: 'regulars' })
  name!: string;
}

const isVersion = (value: unknown): boolean => typeof value === 'string' && value !== '';

export class SavedDeletion {
  @Input(
    { rule: 'the version that was read', isValid: isVersion, schema: { type: 'string' } },
    { description: 'Deletes it only if it still has this `version`; otherwise 412.' },
  )
  ifVersion?: string;
}

export class SavedDefinition extends SegmentQuestion {
  @Input(
    {
      rule: `text within the limit of ${grouped(MAX_DESCRIPTION_CHARACTERS)} characters`,
      isValid: (value) =>
        value === null || (typeof value === 'string' && value.length <= MAX_DESCRIPTION_CHARACTERS),
      schema: { type: 'string', nullable: true, maxLength: MAX_DESCRIPTION_CHARACTERS },
    },
    { description: 'What it is for, in your own words.' },
  )
  description?: string | null;

  @FlagInput({
    description:
      'Also keeps its users in a key of Redis, built now and at each midnight, for other programs to read.',
  })
  rollup?: boolean;

  @Input(
    {
      rule: 'the version that was read, or null if there must be no segment of this name',
      isValid: (value) => value === null || isVersion(value),
      schema: { type: 'string', nullable: true },
    },
    {
      description:
        'Saves it only if it still has this `version`, or with null, only if the name is free; otherwise 412. ' +
        'Default: it replaces whatever is there.',
    },
  )
  ifVersion?: string | null;

  @TextInput({
    description:
      'Ignored, so that a segment that was read can be sent back. Only `ifVersion` sets a condition.',
  })
  version?: string;
}

export class SavedSegment {
  @TextOutput('Its name.')
  name!: string;

  @TextOutput(
    'New each time that it is saved. Give it as `ifVersion`, so as not to undo a change that you have not seen.',
  )
  version!: string;

  @ApiProperty({ allOf: [SEGMENT], description: 'As it was saved, so relative days are still relative.' })
  segment!: unknown;

  @TextOutput('What it is for.', { nullable: true })
  description!: string | null;

  @ApiProperty({ type: SnapshotState, nullable: true, description: 'Its snapshot; null without `rollup`.' })
  rollup!: SnapshotState | null;
}

export class SavedReceipt extends IntersectionType(SavedSegment, Warned) {}

export class SavedList {
  @ListOutput(SavedSegment, 'Sorted by name.')
  segments!: SavedSegment[];
}
