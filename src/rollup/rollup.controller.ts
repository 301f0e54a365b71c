import { Controller, Get, Post } from '@nestjs/common';
import { Endpoint } from '../operations/http/endpoint.decorator';
import { ApiTags } from '../operations/http/swagger';
import { RollupStatusList } from './rollup.dto';
import { RollupService } from './rollup.service';

@ApiTags('Rollups')
@Controller('v1/rollups')
export class RollupController {
  constructor(private readonly rollups: RollupService) {}

  @Get()
  @Endpoint({ role: 'read', summary: "The state of the rollups' keys", reply: RollupStatusList })
  getRollupStatus(): Promise<RollupStatusList> {
    return this.rollups.getRollupStatus();
  }

  @Post('run')
  @Endpoint({
    role: 'admin',
    summary: 'Recompute the rollups now',
    description:
      'Also takes in day keys that other programs wrote, and packs and drops old days. ' +
      'Answers once the keys are current; a snapshot that could not be built has a `lastError`.',
    reply: RollupStatusList,
  })
  runRollups(): Promise<RollupStatusList> {
    return this.rollups.runRollups();
  }
}
