import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { EventQuery, UserDayPath, UserPath } from '../../operations/common.dto';
import { Endpoint } from '../../server/contract/endpoint.decorator';
import { ReportQuery } from '../reports/report.dto';
import { Activity, Profile } from './profile.dto';
import { ProfileService } from './profile.service';

@ApiTags('Ask')
@Controller('v1/users')
export class ProfileController {
  constructor(private readonly users: ProfileService) {}

  @Get(':id/days/:day')
  @Endpoint({ role: 'read', summary: 'Whether a user was active on a day', reply: Activity })
  getActivity(@Param() { id, day }: UserDayPath, @Query() { event }: EventQuery): Promise<Activity> {
    return this.users.isActive(id, day, event);
  }

  @Get(':id')
  @Endpoint({
    role: 'read',
    summary: "A user's days and streaks",
    description: 'A user who was never seen has no days, nulls and zeros.',
    reply: Profile,
  })
  getProfile(@Param() { id }: UserPath, @Query() query: ReportQuery): Promise<Profile> {
    return this.users.profile(id, query);
  }
}
