import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { ClientGone } from '../../server/contract/client-gone.decorator';
import { Endpoint } from '../../server/contract/endpoint.decorator';
import { RollupAnswer, RollupPath } from './rollup-answer.dto';
import { RollupAnswerService } from './rollup-answer.service';
import { Page, PageQuery } from '../segments/selection.dto';

@ApiTags('Rollups')
@Controller('v1/rollups')
export class RollupAnswerController {
  constructor(private readonly rollups: RollupAnswerService) {}

  @Get(':name')
  @Endpoint({ role: 'read', summary: 'Count a rollup', reply: RollupAnswer })
  countRollup(@Param() { name }: RollupPath, @ClientGone() signal: AbortSignal): Promise<RollupAnswer> {
    return this.rollups.count(name, signal);
  }

  @Get(':name/users')
  @Endpoint({ role: 'read', summary: 'List a rollup, a page at a time', reply: Page })
  listRollup(
    @Param() { name }: RollupPath,
    @Query() page: PageQuery,
    @ClientGone() signal: AbortSignal,
  ): Promise<Page> {
    return this.rollups.list(name, page, signal);
  }
}
