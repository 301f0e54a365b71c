import { Body, Controller, Get, Post, Query, type StreamableFile, type Type } from '@nestjs/common';
import { ClientGone } from '../../operations/http/client-gone.decorator';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { streamed } from '../../operations/http/streamed';
import { ApiBody, ApiExtraModels, ApiTags } from '../../operations/http/swagger';
import { Page } from '../paging';
import { ExportService, SegmentExportRequest } from './export.service';
import {
  Containment,
  ContainsRequest,
  Count,
  OnlineQuery,
  SEGMENT_FORMS,
  SegmentPageRequest,
  SegmentRequest,
  SelectionCount,
  SelectionCountQuery,
  SelectionPageQuery,
} from './segment.dto';
import { SegmentService } from './segment.service';

@ApiTags('Ask')
@Controller('v1/active')
export class SelectionController {
  constructor(private readonly segments: SegmentService) {}

  @Get('count')
  @Endpoint({ role: 'read', summary: 'Count active users', reply: SelectionCount })
  countActive(
    @Query() selection: SelectionCountQuery,
    @ClientGone() signal: AbortSignal,
  ): Promise<SelectionCount> {
    return this.segments.countActive(selection, signal);
  }

  @Get('users')
  @Endpoint({ role: 'read', summary: 'List active users, a page at a time', reply: Page })
  listActive(@Query() query: SelectionPageQuery, @ClientGone() signal: AbortSignal): Promise<Page> {
    return this.segments.listActive(query, signal);
  }

  @Get('online')
  @Endpoint({
    role: 'read',
    summary: 'Count the users who are online now',
    description: 'Needs `RECENT_HOURS`. The segment `{"online": 5}` lists and combines them.',
    reply: Count,
  })
  countOnline(@Query() query: OnlineQuery, @ClientGone() signal: AbortSignal): Promise<Count> {
    return this.segments.countOnline(query, signal);
  }
}

const EXAMPLE = { segment: { and: [{ from: '-29d' }, { not: { event: 'purchase', from: '-29d' } }] } };

const SegmentBody = (type: Type): MethodDecorator =>
  ApiBody({ type, examples: { 'Active in 30 days, with no purchase': { value: EXAMPLE } } });

@ApiTags('Segments')
@ApiExtraModels(...SEGMENT_FORMS)
@Controller('v1/segments')
export class SegmentController {
  constructor(
    private readonly segments: SegmentService,
    private readonly exports: ExportService,
  ) {}

  @Post('count')
  @Endpoint({ role: 'read', summary: 'Count a segment', reply: Count })
  @SegmentBody(SegmentRequest)
  countSegment(@Body() request: SegmentRequest, @ClientGone() signal: AbortSignal): Promise<Count> {
    return this.segments.countSegment(request, signal);
  }

  @Post('users')
  @Endpoint({ role: 'read', summary: 'List a segment, a page at a time', reply: Page })
  @SegmentBody(SegmentPageRequest)
  listSegment(@Body() request: SegmentPageRequest, @ClientGone() signal: AbortSignal): Promise<Page> {
    return this.segments.listSegment(request, signal);
  }

  @Post('contains')
  @Endpoint({
    role: 'read',
    summary: 'Whether some users are in a segment',
    description: "Reads those users' bits alone and waits behind no report, so it suits a feature gate.",
    reply: Containment,
  })
  segmentContains(@Body() request: ContainsRequest, @ClientGone() signal: AbortSignal): Promise<Containment> {
    return this.segments.segmentContains(request, signal);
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
  exportSegment(
    @Body() request: SegmentExportRequest,
    @ClientGone() signal: AbortSignal,
  ): Promise<StreamableFile> {
    return streamed(this.exports.exportSegment(request, signal));
  }
}
