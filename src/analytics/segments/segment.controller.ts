import { Readable } from 'node:stream';
import { Body, Controller, Post, StreamableFile, type Type } from '@nestjs/common';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import { ClientGone } from '../../server/contract/client-gone.decorator';
import { Endpoint } from '../../server/contract/endpoint.decorator';
import { EXPORT_FORMATS } from './export.formats';
import { SegmentExportRequest, SegmentModels, SegmentPageRequest, SegmentRequest } from './segment.dto';
import { SegmentService } from './segment.service';
import { Count, Page } from './selection.dto';

const EXAMPLE = { segment: { and: [{ from: '-29d' }, { not: { event: 'purchase', from: '-29d' } }] } };

const SegmentBody = (type: Type): MethodDecorator =>
  ApiBody({ type, examples: { 'Active in 30 days, with no purchase': { value: EXAMPLE } } });

@ApiTags('Segments')
@SegmentModels()
@Controller('v1/segments')
export class SegmentController {
  constructor(private readonly segments: SegmentService) {}

  @Post('count')
  @Endpoint({ role: 'read', summary: 'Count a segment', reply: Count })
  @SegmentBody(SegmentRequest)
  countSegment(@Body() { segment }: SegmentRequest, @ClientGone() signal: AbortSignal): Promise<Count> {
    return this.segments.count(segment, signal);
  }

  @Post('users')
  @Endpoint({ role: 'read', summary: 'List a segment, a page at a time', reply: Page })
  @SegmentBody(SegmentPageRequest)
  listSegment(@Body() request: SegmentPageRequest, @ClientGone() signal: AbortSignal): Promise<Page> {
    return this.segments.list(request, signal);
  }

  @Post('export')
  @Endpoint({
    role: 'read',
    summary: 'Download every id of a segment',
    description: 'A failure midway breaks the connection, so a cut file never looks whole.',
    reply: {
      description: 'The ids, one a line.',
      content: {
        'text/csv': { schema: { type: 'string', example: 'user_id\n42\n' } },
        'application/x-ndjson': { schema: { type: 'string', example: '{"userId":42}\n' } },
      },
    },
  })
  @SegmentBody(SegmentExportRequest)
  async exportSegment(
    @Body() { segment, format = 'csv' }: SegmentExportRequest,
    @ClientGone() signal: AbortSignal,
  ): Promise<StreamableFile> {
    const pieces = this.segments.export(segment, format, signal);
    // Until the first piece is there, a failure can still have its own status.
    const first = await pieces.next();
    const file = Readable.from(pieces, { objectMode: false });
    file.unshift(first.value);
    return new StreamableFile(file, {
      type: EXPORT_FORMATS[format].mediaType,
      disposition: `attachment; filename="users.${format}"`,
    });
  }
}
