import { Controller, HttpStatus, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { Upload } from '../operations/upload.dto';
import { ClientGone } from '../server/contract/client-gone.decorator';
import { Endpoint } from '../server/contract/endpoint.decorator';
import { Uploaded } from '../server/contract/uploaded.decorator';
import { ImportQuery, ImportReceipt, ImportRejections } from './import.dto';
import { ImportService } from './import.service';

// `completeInputs` turns `$id` into an id that this service accepts.
const FILES = {
  'text/csv': { schema: { type: 'string' }, example: 'user_id,date\n$id,yesterday\n$id,today\n' },
  'application/x-ndjson': {
    schema: { type: 'string' },
    example: '{"userId":$id,"at":"yesterday"}\n{"userId":$id,"at":"today"}\n',
  },
};

@ApiTags('Record')
@Controller('v1/imports')
export class ImportController {
  constructor(private readonly imports: ImportService) {}

  @Post()
  @Endpoint({
    role: 'write',
    summary: 'Import a file of history',
    description:
      'Streams CSV or NDJSON of any length, with a user and a time column, and perhaps an event column. ' +
      'Good rows are recorded and bad rows are reported; sending a file again is safe.',
    takesFile: true,
    reply: ImportReceipt,
  })
  @ApiResponse({
    status: HttpStatus.UNPROCESSABLE_ENTITY,
    description: 'Some rows were rejected.',
    type: ImportRejections,
  })
  // `ApiBody` would give both types the same example.
  @ApiOperation({ requestBody: { required: true, content: FILES } })
  importFile(
    @Query() query: ImportQuery,
    @Uploaded() upload: Upload,
    @ClientGone() signal: AbortSignal,
  ): Promise<ImportReceipt> {
    return this.imports.importFile(Object.assign(query, upload), signal);
  }
}
