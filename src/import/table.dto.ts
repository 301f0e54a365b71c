import { ApiPropertyOptional } from '@nestjs/swagger';
import { FlagInput, TextInput } from '../operations/input.decorators';
import { CountOutput, TextOutput } from '../operations/output.decorators';
import { ApiOperation } from '@nestjs/swagger';
import { MEDIA_TYPES } from './tables/formats';

export const MAX_LISTED_ERRORS = 100;

/** The parameters of every import. */
export class TableQuery {
  @TextInput({
    description:
      'The column of the ids, unless it has a usual name such as `user_id`. A JSON field may be nested: `actor.id`.',
  })
  userColumn?: string;

  @TextInput({ description: 'Names the columns of CSV that has no header, such as `user_id,,,time`.' })
  header?: string;

  @TextInput({
    description: "Such as `utf-16le` or `windows-1252`. Default: Content-Type's charset, or UTF-8.",
  })
  encoding?: string;

  @FlagInput({ description: 'Gives the same reply, and writes nothing.' })
  dryRun?: boolean;
}

export class RowError {
  @CountOutput('The line of the file on which the row begins, from 1.')
  line!: number;

  @ApiPropertyOptional({ type: 'integer', description: 'Its number in a JSON list, from 1.' })
  item?: number;

  @TextOutput('What is wrong, and the fix.')
  message!: string;
}

/** Documents a route's file with the same rows in each format. `$id` becomes an id that this service accepts. */
export function fileBody(rows: Record<string, string>[]): MethodDecorator {
  const objects = rows.map((row) => JSON.stringify(row).replace('"$id"', '$$id'));
  const examples = {
    [MEDIA_TYPES.csv]: [Object.keys(rows[0]!), ...rows.map(Object.values)]
      .map((cells) => `${cells.join()}\n`)
      .join(''),
    [MEDIA_TYPES.ndjson]: objects.map((object) => `${object}\n`).join(''),
    [MEDIA_TYPES.json]: `[${objects.join()}]`,
  };
  const content = Object.entries(examples).map(
    ([type, example]) => [type, { schema: { type: 'string' }, example }] as const,
  );
  // `ApiBody` would give every type the same example.
  return ApiOperation({ requestBody: { required: true, content: Object.fromEntries(content) } });
}
