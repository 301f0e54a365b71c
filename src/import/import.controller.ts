import { Controller, HttpStatus, Post, Query } from '@nestjs/common';
import { ClientGone } from '../operations/http/client-gone.decorator';
import { Endpoint } from '../operations/http/endpoint.decorator';
import { ApiOperation, ApiResponse, ApiTags } from '../operations/http/swagger';
import { Uploaded } from '../operations/http/uploaded.decorator';
import { Upload } from '../operations/upload.dto';
import { ImportQuery, ImportReceipt, ImportRejections } from './import.dto';
import { ImportService } from './import.service';
import { MEDIA_TYPES } from './tables/formats';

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

@ApiTags('Record')
@Controller('v1/imports')
export class ImportController {
  constructor(private readonly imports: ImportService) {}

  @Post()
  @Endpoint({
    role: 'write',
    summary: 'Import a file of history',
    description:
      'Streams CSV, NDJSON or a JSON list of any length, with a user and a time column, and perhaps an event ' +
      'column. It may have `Content-Encoding: gzip`. The raw exports of Mixpanel, Amplitude, Segment, PostHog ' +
      'and GA4 need no parameter. ' +
      'Good rows are recorded and bad rows are reported; sending a file again is safe.',
    takesFile: true,
    reply: ImportReceipt,
  })
  @ApiResponse({
    status: HttpStatus.UNPROCESSABLE_ENTITY,
    description: 'Some rows were rejected.',
    type: ImportRejections,
  })
  @fileBody([
    { user_id: '$id', date: 'yesterday' },
    { user_id: '$id', date: 'today' },
  ])
  importFile(
    @Query() query: ImportQuery,
    @Uploaded() upload: Upload,
    @ClientGone() signal: AbortSignal,
  ): Promise<ImportReceipt> {
    return this.imports.importFile(Object.assign(query, upload), signal);
  }
}
