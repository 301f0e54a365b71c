import { Controller, HttpStatus, Post, Query } from '@nestjs/common';
import { ApiResponse, ApiTags } from '@nestjs/swagger';
import { ClientGone } from '../operations/http/client-gone.decorator';
import { Endpoint } from '../operations/http/endpoint.decorator';
import { Uploaded } from '../operations/http/uploaded.decorator';
import { Upload } from '../operations/upload.dto';
import { ImportQuery, ImportReceipt, ImportRejections } from './import.dto';
import { ImportService } from './import.service';
import { fileBody } from './table.dto';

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
