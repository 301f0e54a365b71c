import { ApiProperty } from '@nestjs/swagger';
import { LIMITS } from '../../config/limits';
import { grouped } from '../../errors';
import { ChoiceInput, Input, UserIdsInput } from '../../operations/input.decorators';
import { SEGMENT } from '../../operations/output.decorators';
import { Warned } from '../warnings/warnings.dto';
import { EXPORT_FORMATS, type ExportFormat } from './export.formats';
import { CursorInput, LimitInput } from './selection.dto';

/** What makes a segment valid depends on the day and on what is saved, so `SegmentResolver` reads it. */
const SegmentInput = (): PropertyDecorator =>
  Input(
    {
      rule: 'a selection, or one of and, or, xor and not',
      isValid: (value) => value !== undefined,
      schema: { allOf: [SEGMENT] },
    },
    {
      description:
        `At most ${LIMITS.segmentSelections} selections, ${LIMITS.segmentDepth} deep, ` +
        `over ${grouped(LIMITS.segmentDays)} days in all.`,
      required: true,
    },
  );

export class SegmentRequest {
  @SegmentInput()
  segment!: unknown;
}

export class SegmentPageRequest extends SegmentRequest {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class SegmentExportRequest extends SegmentRequest {
  @ChoiceInput(Object.keys(EXPORT_FORMATS), {
    description:
      '`csv` (default) escapes ids that a spreadsheet would run as formulas. `ndjson` keeps them verbatim.',
  })
  format?: ExportFormat;
}

export class ContainsRequest extends SegmentRequest {
  @UserIdsInput(LIMITS.containsIds)
  userIds!: unknown[];
}

export class Containment extends Warned {
  @ApiProperty({
    type: [Boolean],
    description: 'For each of `userIds`, in order, whether it is in the segment.',
  })
  contains!: boolean[];
}
