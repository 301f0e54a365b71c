import type { Type } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { TextOutput } from '../../../operations/output.decorators';

const KINDS = ['value', 'other', 'none'] as const;

export class Group {
  @ApiProperty({
    enum: KINDS,
    description: 'Users with one `value`; with any `other` value than those shown; or with `none`.',
  })
  kind!: (typeof KINDS)[number];

  @TextOutput("The trait's value; null for `other` and `none`.", { nullable: true })
  value!: string | null;
}

export const BreakdownOutput = (group: Type): PropertyDecorator =>
  ApiProperty({
    type: [group],
    required: false,
    description:
      'With `by`: the values with the most users, then `other` and `none`. ' +
      'They add up to the total. A group that counts nobody is left out.',
  });
