import { ApiProperty } from '@nestjs/swagger';

export class Health {
  @ApiProperty({ enum: ['ok'], description: 'Anything else is an error reply.' })
  status!: 'ok';
}
