import { Controller, Get, type StreamableFile } from '@nestjs/common';
import { Endpoint } from '../operations/http/endpoint.decorator';
import { streamed } from '../operations/http/streamed';
import { ApiTags } from '../operations/http/swagger';
import { MetricsService } from './metrics.service';

@ApiTags('Operate')
@Controller('metrics')
export class MetricsController {
  constructor(private readonly metrics: MetricsService) {}

  @Get()
  @Endpoint({
    role: 'read',
    summary: 'Metrics for Prometheus',
    description: 'Answers while Redis is away too, then without the metrics that come from Redis.',
    reply: {
      description: "The metrics, in Prometheus's text format.",
      content: { 'text/plain': { schema: { type: 'string', example: 'rollcall_redis_up 1\n' } } },
    },
  })
  getMetrics(): Promise<StreamableFile> {
    return streamed(this.metrics.getMetrics());
  }
}
