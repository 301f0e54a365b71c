import { Controller, Get } from '@nestjs/common';
import { Endpoint, ErrorResponse } from '../operations/http/endpoint.decorator';
import { ApiTags } from '../operations/http/swagger';
import { Health } from './health.dto';
import { HealthService } from './health.service';

@ApiTags('Operate')
@Controller('health')
export class HealthController {
  constructor(private readonly health: HealthService) {}

  @Get('live')
  @Endpoint({ role: 'public', summary: 'Whether the process answers', reply: Health })
  checkLive(): Promise<Health> {
    return this.health.checkLive();
  }

  @Get('ready')
  @Endpoint({ role: 'public', summary: 'Whether Redis answers', reply: Health })
  @ErrorResponse(503)
  checkReady(): Promise<Health> {
    return this.health.checkReady();
  }
}
