import { DEFAULT_PAGE_IDS, LIMITS } from '../../config/limits';
import { ApiProperty } from '../../operations/api-property';
import { ChoiceInput, CountInput, Input, TextInput } from '../../operations/input.decorators';
import { CountOutput, ListOutput, SEGMENT, TextOutput } from '../../operations/output.decorators';
import { CursorInput } from '../paging';
import { TraitInput, UnitInput, Warned } from '../question.dto';
import { FORMATS } from '../reports/report.dto';
import { SegmentQuestion } from '../segments/segment.dto';

/** Each is counted as the segment itself is. */
const MAX_COMPARED = 3;

export const ValueLimitInput = (usual: number): PropertyDecorator =>
  CountInput(LIMITS.pageIds, { description: `How many values a page holds. Default: ${usual}.` });

export class ValuesRequest extends SegmentQuestion {
  @ValueLimitInput(DEFAULT_PAGE_IDS)
  limit?: number;

  @CursorInput()
  cursor?: string;

  @ChoiceInput(FORMATS, {
    description: '`json` (default), or `csv`: the whole list, whatever `limit` and `cursor` say.',
  })
  format?: (typeof FORMATS)[number];
}

export class GroupsRequest extends ValuesRequest {
  @TraitInput({
    description: "The trait by whose values the segment's users are counted.",
    required: true,
    example: 'workspace',
  })
  by!: string;

  @TextInput({ description: 'Lists only the values that hold this text, in any letter case.' })
  search?: string;

  @Input(
    {
      rule: `a list of 1 to ${MAX_COMPARED} segments`,
      isValid: (list) => Array.isArray(list) && list.length > 0 && list.length <= MAX_COMPARED,
      schema: { type: 'array', items: SEGMENT, minItems: 1, maxItems: MAX_COMPARED },
    },
    {
      description:
        'Further segments, such as the month before, whose users each group counts in `compared`. ' +
        'A value that has users only in these is listed last, with a `count` of 0.',
    },
  )
  compare?: unknown[];
}

export class UnitsRequest extends ValuesRequest {
  @UnitInput({ required: true, example: 'workspace' })
  unit!: string;
}

export class TraitValue {
  @TextOutput('The value.')
  value!: string;

  @CountOutput('How many users have it.')
  count!: number;
}

const ComparedOutput = (description: string): PropertyDecorator =>
  ApiProperty({ type: 'array', items: { type: 'integer', minimum: 0 }, required: false, description });

class ComparedValue extends TraitValue {
  @ComparedOutput('With `compare`: how many users of each of those segments have it.')
  compared?: number[];
}

export class ValuePage extends Warned {
  @TextOutput('The `cursor` of the next page; null when no value follows.', { nullable: true })
  nextCursor!: string | null;
}

export class Groups extends ValuePage {
  @ListOutput(
    ComparedValue,
    "The values that any of the segment's users has, largest first. Ties go by value.",
  )
  groups!: ComparedValue[];

  @CountOutput("How many values the segment's users have, whatever the page, `search` and `compare`.")
  total!: number;

  @ComparedOutput('With `compare`: the `total` of each of those segments.')
  comparedTotals?: number[];

  @CountOutput("How many of the segment's users have no value. With all groups, they add up to its count.")
  none!: number;
}

export class Units extends ValuePage {
  @ApiProperty({
    type: [String],
    example: ['acme'],
    description: 'The values that are in the segment, in order.',
  })
  values!: string[];
}
