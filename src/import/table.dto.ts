import { ApiPropertyOptional } from '../operations/api-property';
import { FlagInput, TextInput } from '../operations/input.decorators';
import { CountOutput, TextOutput } from '../operations/output.decorators';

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

  @FlagInput({
    description:
      'Gives the same reply, and writes nothing. It also warns if the file may not fit into Redis.',
  })
  dryRun?: boolean;
}

export const ImportWarnings = (): PropertyDecorator =>
  ApiPropertyOptional({
    type: [String],
    description: 'What may not have been read as meant, or in a dry run, may not fit. Absent if nothing.',
  });

export class RowError {
  @CountOutput('The line of the file on which the row begins, from 1.')
  line!: number;

  @ApiPropertyOptional({ type: 'integer', description: 'Its number in a JSON list, from 1.' })
  item?: number;

  @TextOutput('What is wrong, and the fix.')
  message!: string;
}
