import { STATUS_CODES } from 'node:http';
import { Controller, HttpStatus, Post, Query, Req, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ClientGone } from '../server/contract/client-gone.decorator';
import { Endpoint } from '../server/contract/endpoint.decorator';
import { ImportQuery, ImportReceipt, ImportRejections } from './import.dto';
import { ImportService } from './import.service';
import { describeRejections } from './import.tally';
import { IMPORT_PATH, uploadOf } from '../server/upload.parser';

const statusCode = HttpStatus.UNPROCESSABLE_ENTITY;

// `completeInputs` turns `$id` into an id that this service accepts.
const FILES = {
  'text/csv': { schema: { type: 'string' }, example: 'user_id,date\n$id,yesterday\n$id,today\n' },
  'application/x-ndjson': {
    schema: { type: 'string' },
    example: '{"userId":$id,"at":"yesterday"}\n{"userId":$id,"at":"today"}\n',
  },
};

@ApiTags('Record')
@Controller(IMPORT_PATH)
export class ImportController {
  constructor(private readonly imports: ImportService) {}

  @Post()
  @Endpoint({
    role: 'write',
    summary: 'Import a file of history',
    description:
      'Streams CSV or NDJSON of any length, with a user and a time column, and perhaps an event column. ' +
      'Good rows are recorded and bad rows are reported; sending a file again is safe.',
    reply: ImportReceipt,
  })
  @ApiResponse({ status: statusCode, description: 'Some rows were rejected.', type: ImportRejections })
  // `ApiBody` would give both types the same example.
  @ApiOperation({ requestBody: { required: true, content: FILES } })
  async importFile(
    @Query() query: ImportQuery,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
    @ClientGone() signal: AbortSignal,
  ): Promise<ImportReceipt | ImportRejections> {
    const { bytes, format, charset } = uploadOf(request);
    const report = await this.imports.import(
      bytes,
      { encoding: charset, ...(query as object), format },
      signal,
    );
    if (report.rejected === 0) return report;
    void reply.status(statusCode);
    return { statusCode, error: STATUS_CODES[statusCode]!, message: describeRejections(report), ...report };
  }
}
