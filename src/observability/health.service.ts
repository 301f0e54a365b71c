import { Injectable } from '@nestjs/common';
import { Operation } from '../operations/operation.decorator';
import { RedisConnection } from '../redis/redis.connection';
import type { Health } from './health.dto';

@Injectable()
export class HealthService {
  constructor(private readonly redis: RedisConnection) {}

  @Operation()
  checkLive(): Promise<Health> {
    return Promise.resolve({ status: 'ok' });
  }

  @Operation()
  async checkReady(): Promise<Health> {
    await this.redis.ping();
    return { status: 'ok' };
  }
}
