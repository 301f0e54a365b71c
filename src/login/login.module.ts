import { Module } from '@nestjs/common';
import { StoreModule } from '../store';
import { LoginService } from './login.service';

@Module({ imports: [StoreModule], providers: [LoginService], exports: [LoginService] })
export class LoginModule {}
