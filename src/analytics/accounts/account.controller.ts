import { Body, Controller, Post, type StreamableFile } from '@nestjs/common';
import { ClientGone } from '../../operations/http/client-gone.decorator';
import { streamed } from '../../operations/http/streamed';
import { ApiBody, ApiTags } from '../../operations/http/swagger';
import { ReportEndpoint } from '../reports/report.controller';
import { Groups, GroupsRequest, Units, UnitsRequest } from './account.dto';
import { AccountService } from './account.service';

const ACTIVE = { segment: { from: '-29d' }, by: 'workspace' };
const AT_RISK = { segment: { and: [{ from: '-59d' }, { not: { from: '-13d' } }] }, unit: 'workspace' };

@ApiTags('Segments')
@Controller('v1/segments')
export class AccountController {
  constructor(private readonly accounts: AccountService) {}

  @Post('groups')
  @ReportEndpoint(Groups, "Count a segment's users in each account, or for each value of any trait")
  @ApiBody({ type: GroupsRequest, examples: { 'Active users of each workspace': { value: ACTIVE } } })
  groupSegment(
    @Body() request: GroupsRequest,
    @ClientGone() signal: AbortSignal,
  ): Promise<Groups | StreamableFile> {
    return streamed(this.accounts.groupSegment(request, signal));
  }

  @Post('units')
  @ReportEndpoint(Units, "List a segment's accounts, or any other units")
  @ApiBody({
    type: UnitsRequest,
    examples: { 'Workspaces that have been quiet for two weeks': { value: AT_RISK } },
  })
  listUnits(
    @Body() request: UnitsRequest,
    @ClientGone() signal: AbortSignal,
  ): Promise<Units | StreamableFile> {
    return streamed(this.accounts.listUnits(request, signal));
  }
}
