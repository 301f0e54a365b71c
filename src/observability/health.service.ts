import { Injectable } from '@nestjs/common';
import { Operation } from '../operations/operation.decorator';
import { RedisConnection } from '../redis/connection';
import { Upkeep } from '../store';
import type { Health } from './health.dto';

@Injectable()
export class HealthService {
  constructor(
    private readonly redis: RedisConnection,
    private readonly upkeep: Upkeep,
  ) {}

  @Operation()
  checkLive(): Promise<Health> {
    return Promise.resolve({ status: 'ok' });
  }

  @Operation()
  async checkReady(): Promise<Health> {
    await this.redis.ping();
    await this.upkeep.checkFormat();
    return { status: 'ok' };
  }
}
