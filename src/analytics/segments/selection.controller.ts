import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { ClientGone } from '../../operations/http/client-gone.decorator';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { SegmentService } from './segment.service';
import { Page, Selection, SelectionCount, SelectionPageQuery } from './selection.dto';

@ApiTags('Ask')
@Controller('v1/active')
export class SelectionController {
  constructor(private readonly segments: SegmentService) {}

  @Get('count')
  @Endpoint({ role: 'read', summary: 'Count active users', reply: SelectionCount })
  countActive(@Query() selection: Selection, @ClientGone() signal: AbortSignal): Promise<SelectionCount> {
    return this.segments.countActive(selection, signal);
  }

  @Get('users')
  @Endpoint({ role: 'read', summary: 'List active users, a page at a time', reply: Page })
  listActive(@Query() query: SelectionPageQuery, @ClientGone() signal: AbortSignal): Promise<Page> {
    return this.segments.listActive(query, signal);
  }
}
