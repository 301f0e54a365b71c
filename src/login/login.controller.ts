import { Body, Controller, Post } from '@nestjs/common';
import { Endpoint } from '../operations/http/endpoint.decorator';
import { ApiTags } from '../operations/http/swagger';
import { BatchReceipt, Login, LoginBatch, LoginReceipt } from './login.dto';
import { LoginService } from './login.service';

@ApiTags('Record')
@Controller('v1/logins')
export class LoginController {
  constructor(private readonly logins: LoginService) {}

  @Post()
  @Endpoint({
    role: 'write',
    summary: 'Record that a user was active',
    description:
      'Answers once Redis has the bit. A retry is safe; send `at` to keep it on its day across midnight.',
    reply: LoginReceipt,
  })
  recordLogin(@Body() login: Login): Promise<LoginReceipt> {
    return this.logins.recordLogin(login);
  }

  @Post('batch')
  @Endpoint({
    role: 'write',
    summary: 'Record many users for one day',
    description: 'One bad id refuses the whole batch, and the message gives its index.',
    reply: BatchReceipt,
  })
  recordBatch(@Body() batch: LoginBatch): Promise<BatchReceipt> {
    return this.logins.recordBatch(batch);
  }
}
