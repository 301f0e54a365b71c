import { DEFAULT_PAGE_IDS, LIMITS } from '../../config/limits';
import { ApiProperty } from '../../operations/api-property';
import { ChoiceInput, CountInput } from '../../operations/input.decorators';
import { CountOutput, ListOutput, TextOutput } from '../../operations/output.decorators';
import { CursorInput } from '../paging';
import { TraitInput, UnitInput, Warned } from '../question.dto';
import { FORMATS } from '../reports/report.dto';
import { SegmentQuestion } from '../segments/segment.dto';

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

export class ValuePage extends Warned {
  @TextOutput('The `cursor` of the next page; null when no value follows.', { nullable: true })
  nextCursor!: string | null;
}

export class Groups extends ValuePage {
  @ListOutput(TraitValue, "The values that any of the segment's users has, largest first. Ties go by value.")
  groups!: TraitValue[];

  @CountOutput('How many such values there are, on all pages.')
  total!: number;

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
