import { Body, Controller, Post } from '@nestjs/common';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { ApiTags } from '../../operations/http/swagger';
import { TrackerBatch, TrackerReceipt } from './tracker.dto';
import { TrackerService } from './tracker.service';

@ApiTags('Record')
@Controller('v1/batch')
export class TrackerController {
  constructor(private readonly trackers: TrackerService) {}

  @Post()
  @Endpoint({
    role: 'write',
    summary: "Take a batch from Segment's or RudderStack's libraries",
    description:
      'The key may also be the user of Basic authentication, and the body may be gzipped. ' +
      'Fields beside `batch` are ignored. A bad message is reported, and never fails its batch.',
    servesTrackers: true,
    reply: TrackerReceipt,
  })
  recordMessages(@Body() batch: TrackerBatch): Promise<TrackerReceipt> {
    return this.trackers.recordMessages(batch);
  }
}
