import { ApiProperty } from '@nestjs/swagger';

/** The base of every reply to a question. */
export class Warned {
  @ApiProperty({
    type: [String],
    required: false,
    description: 'The events, traits and values of the question that have no data. Absent if there are none.',
    example: ['The event "purchse" has no data; did you mean "purchase"?'],
  })
  warnings?: string[];
}
