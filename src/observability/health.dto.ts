import { ApiProperty } from '../operations/api-property';

export class Health {
  @ApiProperty({ enum: ['ok'], description: 'Anything else is an error reply.' })
  status!: 'ok';
}
