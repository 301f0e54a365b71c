import { Body, Controller, Delete, Get, Param, Patch, Post } from '@nestjs/common';
import { Endpoint, ErrorResponse } from '../operations/http/endpoint.decorator';
import { ApiBody, ApiTags } from '../operations/http/swagger';
import { NewPin, Pin, PinChange, PinList, PinPath } from './pin.dto';
import { PinService } from './pin.service';

@ApiTags('Board')
@Controller('v1/pins')
export class PinController {
  constructor(private readonly pins: PinService) {}

  @Post()
  @Endpoint({
    role: 'admin',
    summary: "Pin a report to the dashboard's board",
    description: 'It comes last. Answers 409 if the name is taken.',
    reply: Pin,
  })
  @ApiBody({
    type: NewPin,
    examples: {
      'A funnel': {
        value: { name: 'Signup to purchase', query: 'view=funnel&steps=signup&steps=purchase&from=-29d' },
      },
    },
  })
  createPin(@Body() pin: NewPin): Promise<Pin> {
    return this.pins.createPin(pin);
  }

  @Get()
  @Endpoint({ role: 'read', summary: 'List the pins', reply: PinList })
  listPins(): Promise<PinList> {
    return this.pins.listPins();
  }

  @Patch(':id')
  @Endpoint({
    role: 'admin',
    summary: 'Rename, move or change a pin',
    description: 'What is left out stays as it is. Answers 409 if the name is taken.',
    reply: Pin,
  })
  @ErrorResponse(404)
  @ApiBody({
    type: PinChange,
    examples: {
      'Move it to the front': { value: { position: 0 } },
      'Rename it': { value: { name: 'Sales' } },
    },
  })
  updatePin(@Param() path: PinPath, @Body() change: PinChange): Promise<Pin> {
    return this.pins.updatePin({ ...change, ...path });
  }

  @Delete(':id')
  @Endpoint({ role: 'admin', summary: 'Remove a pin', description: 'Answers 204 also if it is gone.' })
  deletePin(@Param() path: PinPath): Promise<void> {
    return this.pins.deletePin(path);
  }
}
