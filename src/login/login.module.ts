import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { LoginBatcher } from './login.batcher';
import { LoginController } from './login.controller';
import { LoginService } from './login.service';
import { RemovalController } from './removal.controller';
import { RemovalService } from './removal.service';

@Module({
  imports: [StoreModule],
  controllers: [LoginController, RemovalController],
  providers: [LoginService, LoginBatcher, RemovalService],
})
export class LoginModule {}
