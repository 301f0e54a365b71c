import { Controller, Get } from '@nestjs/common';
import { ApiProperty, ApiTags } from '@nestjs/swagger';
import { Endpoint, ErrorResponse } from '../server/contract/endpoint.decorator';
import { RedisConnection } from '../redis/redis.connection';

class Health {
  @ApiProperty({ enum: ['ok'], description: 'Anything else is an error reply.' })
  status!: 'ok';
}

@ApiTags('Operate')
@Controller('health')
export class HealthController {
  constructor(private readonly redis: RedisConnection) {}

  @Get('live')
  @Endpoint({ role: 'public', summary: 'Whether the process answers', reply: Health })
  checkLive(): Health {
    return { status: 'ok' };
  }

  @Get('ready')
  @Endpoint({ role: 'public', summary: 'Whether Redis answers', reply: Health })
  @ErrorResponse(503)
  async checkReady(): Promise<Health> {
    await this.redis.ping();
    return { status: 'ok' };
  }
}
