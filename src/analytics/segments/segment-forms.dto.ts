import { ApiExtraModels, ApiProperty } from '@nestjs/swagger';
import { LIMITS } from '../../config/limits';
import { grouped } from '../../errors';
import { DayInput, Input } from '../../operations/input.decorators';
import { SEGMENT } from '../../operations/output.decorators';
import { NAME, NameInput } from '../question.dto';
import { StepsInput, WithinInput } from './leaves/funnel.dto';
import { Selection, ToInput } from './selection.dto';

const isValue = (value: unknown): boolean =>
  NAME.isValid(value) || Number.isFinite(value) || typeof value === 'boolean';

export class TraitSegment {
  @NameInput({ description: "The trait's name.", required: true })
  trait!: string;

  @Input(
    {
      rule: `a list of 1 to ${grouped(LIMITS.traitValues)} values, each a number, a boolean, or ${NAME.rule}`,
      isValid: (list) =>
        Array.isArray(list) && list.length > 0 && list.length <= LIMITS.traitValues && list.every(isValue),
      schema: {
        type: 'array',
        items: { oneOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] },
        minItems: 1,
        maxItems: LIMITS.traitValues,
      },
    },
    { description: 'Users who have one of these values. Default: any value.' },
  )
  in?: (string | number | boolean)[];
}

export class SavedSegmentReference {
  @NameInput({ description: 'The saved segment of this name, as it is defined now.', required: true })
  saved!: string;
}

export class FunnelSegment {
  @StepsInput()
  funnel!: string[];

  @DayInput({ description: 'The first day on which a user may enter.', required: true })
  from!: string;

  @ToInput()
  to?: string;

  @WithinInput()
  within?: number;
}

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

/** What a segment may be. */
export const SEGMENT_FORMS = [
  Selection,
  TraitSegment,
  FunnelSegment,
  SavedSegmentReference,
  AndSegment,
  OrSegment,
  XorSegment,
  NotSegment,
];

export const SegmentModels = (): ClassDecorator => ApiExtraModels(...SEGMENT_FORMS);
