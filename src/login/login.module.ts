import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { LoginBatcher } from './login.batcher';
import { LoginService } from './login.service';

@Module({ imports: [StoreModule], providers: [LoginService, LoginBatcher], exports: [LoginService] })
export class LoginModule {}
