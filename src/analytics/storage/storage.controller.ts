import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { Storage } from './storage.dto';
import { StorageService } from './storage.service';

@ApiTags('Operate')
@Controller('v1')
export class StorageController {
  constructor(private readonly service: StorageService) {}

  @Get('storage')
  @Endpoint({ role: 'read', summary: "What takes Redis's memory", reply: Storage })
  getStorage(): Promise<Storage> {
    return this.service.getStorage();
  }
}
