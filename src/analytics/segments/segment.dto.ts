import { ApiExtraModels, ApiProperty } from '@nestjs/swagger';
import { LIMITS } from '../../config/limits';
import { grouped } from '../../errors';
import { ChoiceInput, Input } from '../../operations/input.decorators';
import { SEGMENT } from '../../operations/output.decorators';
import { EXPORT_FORMATS, type ExportFormat } from './export.formats';
import { CursorInput, LimitInput, Selection } from './selection.dto';

class AndSegment {
  @ApiProperty({ type: 'array', items: SEGMENT, minItems: 1, description: 'Users who are in all of these.' })
  and!: unknown[];
}

class OrSegment {
  @ApiProperty({ type: 'array', items: SEGMENT, minItems: 1, description: 'Users who are in any of these.' })
  or!: unknown[];
}

class XorSegment {
  @ApiProperty({
    type: 'array',
    items: SEGMENT,
    minItems: 2,
    maxItems: 2,
    description: 'Users who are in just one of two.',
  })
  xor!: unknown[];
}

class NotSegment {
  @ApiProperty({
    allOf: [SEGMENT],
    description: 'Users who have a record in any event, and are not in this.',
  })
  not!: unknown;
}

export const SegmentModels = (): ClassDecorator =>
  ApiExtraModels(Selection, AndSegment, OrSegment, XorSegment, NotSegment);

export class SegmentRequest {
  @Input(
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
  )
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
