import { Controller, Get, Param, Query } from '@nestjs/common';
import { UserDayPath, UserPath } from '../../operations/common.dto';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { ApiTags } from '../../operations/http/swagger';
import { ZonedEventQuery } from '../question.dto';
import { Activity, Profile, ProfileQuery, UserEvents } from './profile.dto';
import { ProfileService } from './profile.service';

@ApiTags('Ask')
@Controller('v1/users')
export class ProfileController {
  constructor(private readonly profiles: ProfileService) {}

  @Get(':id/days/:day')
  @Endpoint({ role: 'read', summary: 'Whether a user was active on a day', reply: Activity })
  getActivity(@Param() path: UserDayPath, @Query() query: ZonedEventQuery): Promise<Activity> {
    return this.profiles.getActivity({ ...query, ...path });
  }

  @Get(':id/events')
  @Endpoint({ role: 'read', summary: 'All that is stored of a user', reply: UserEvents })
  getUserEvents(@Param() path: UserPath): Promise<UserEvents> {
    return this.profiles.getUserEvents(path);
  }

  @Get(':id')
  @Endpoint({
    role: 'read',
    summary: "A user's days, streaks and traits",
    description: 'A user who was never seen has no days, nulls and zeros.',
    reply: Profile,
  })
  getProfile(@Param() path: UserPath, @Query() query: ProfileQuery): Promise<Profile> {
    return this.profiles.getProfile({ ...query, ...path });
  }
}
