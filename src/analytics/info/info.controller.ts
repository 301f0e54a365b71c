import { Controller, Get } from '@nestjs/common';
import type { Role } from '../../config/settings';
import { CallerRole } from '../../operations/http/caller-role.decorator';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { ApiTags } from '../../operations/http/swagger';
import { EventList, Info, Storage } from './info.dto';
import { InfoService } from './info.service';

@ApiTags('Ask')
@Controller('v1')
export class InfoController {
  constructor(private readonly service: InfoService) {}

  @Get('events')
  @Endpoint({ role: 'read', summary: 'List the events', reply: EventList })
  listEvents(): Promise<EventList> {
    return this.service.listEvents();
  }

  @Get('info')
  @Endpoint({
    role: 'read',
    summary: "The service's day, time zone and defaults, and the caller's role",
    reply: Info,
  })
  async getInfo(@CallerRole() role: Role): Promise<Info> {
    return { ...(await this.service.getInfo()), role };
  }
}

@ApiTags('Operate')
@Controller('v1')
export class StorageController {
  constructor(private readonly service: InfoService) {}

  @Get('storage')
  @Endpoint({ role: 'read', summary: "What takes Redis's memory", reply: Storage })
  getStorage(): Promise<Storage> {
    return this.service.getStorage();
  }
}
