import { Controller, Get, Query } from '@nestjs/common';
import { ClientGone } from '../../operations/http/client-gone.decorator';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { ApiTags } from '../../operations/http/swagger';
import { Leaderboard, LeaderboardQuery } from './leaderboard.dto';
import { LeaderboardService } from './leaderboard.service';

@ApiTags('Reports')
@Controller('v1/reports')
export class LeaderboardController {
  constructor(private readonly leaderboards: LeaderboardService) {}

  @Get('leaderboard')
  @Endpoint({
    role: 'read',
    summary: 'The users with the most active days, or the longest running streak',
    reply: Leaderboard,
  })
  reportLeaderboard(
    @Query() query: LeaderboardQuery,
    @ClientGone() signal: AbortSignal,
  ): Promise<Leaderboard> {
    return this.leaderboards.reportLeaderboard(query, signal);
  }
}
