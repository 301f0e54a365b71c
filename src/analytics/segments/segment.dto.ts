import { DEFAULT_ONLINE_MINUTES, LIMITS } from '../../config/limits';
import { grouped } from '../../errors';
import { ApiProperty } from '../../operations/api-property';
import { CountInput, Input, UserIdsInput } from '../../operations/input.decorators';
import { CountOutput, DayOutput, SEGMENT } from '../../operations/output.decorators';
import { CursorInput, LimitInput } from '../paging';
import { NameInput, UnitInput, Warned } from '../question.dto';
import {
  AfterSegment,
  FunnelSegment,
  HourSegment,
  ONLINE,
  OnlineSegment,
  Selection,
  TraitSegment,
} from './leaves.dto';

export class OnlineQuery {
  @CountInput(LIMITS.onlineMinutes, { description: `${ONLINE} Default: ${DEFAULT_ONLINE_MINUTES}.` })
  minutes?: number;
}

export class SavedSegmentReference {
  @NameInput({ description: 'The saved segment of this name, as it is defined now.', required: true })
  saved!: string;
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
  AfterSegment,
  OnlineSegment,
  HourSegment,
  SavedSegmentReference,
  AndSegment,
  OrSegment,
  XorSegment,
  NotSegment,
];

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

export class SegmentQuestion {
  @SegmentInput()
  segment!: unknown;
}

export class SegmentRequest extends SegmentQuestion {
  @UnitInput()
  unit?: string;
}

export class SelectionCountQuery extends Selection {
  @UnitInput()
  unit?: string;
}

export class SegmentPageRequest extends SegmentQuestion {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class SelectionPageQuery extends Selection {
  @LimitInput()
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class ContainsRequest extends SegmentQuestion {
  @UserIdsInput(LIMITS.containsIds)
  userIds!: unknown[];
}

export class Count extends Warned {
  @CountOutput('The exact number of users, or with `unit` of its values.')
  count!: number;
}

export class SelectionCount extends Count {
  @DayOutput('The first day; null with `match=ever`.', { nullable: true })
  from!: string | null;

  @DayOutput('The last day; null with `match=ever`.', { nullable: true })
  to!: string | null;
}

export class Containment extends Warned {
  @ApiProperty({
    type: [Boolean],
    description: 'For each of `userIds`, in order, whether it is in the segment.',
  })
  contains!: boolean[];
}
