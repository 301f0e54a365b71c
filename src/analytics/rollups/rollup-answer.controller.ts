import { Controller, Get, Param, Query } from '@nestjs/common';
import { ClientGone } from '../../operations/http/client-gone.decorator';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { ApiTags } from '../../operations/http/swagger';
import { Page, PageQuery } from '../paging';
import { RollupAnswer, RollupPath } from './rollup-answer.dto';
import { RollupAnswerService } from './rollup-answer.service';

@ApiTags('Rollups')
@Controller('v1/rollups')
export class RollupAnswerController {
  constructor(private readonly rollups: RollupAnswerService) {}

  @Get(':name')
  @Endpoint({ role: 'read', summary: 'Count a rollup', reply: RollupAnswer })
  countRollup(@Param() path: RollupPath, @ClientGone() signal: AbortSignal): Promise<RollupAnswer> {
    return this.rollups.countRollup(path, signal);
  }

  @Get(':name/users')
  @Endpoint({ role: 'read', summary: 'List a rollup, a page at a time', reply: Page })
  listRollup(
    @Param() path: RollupPath,
    @Query() page: PageQuery,
    @ClientGone() signal: AbortSignal,
  ): Promise<Page> {
    return this.rollups.listRollup({ ...page, ...path }, signal);
  }
}
