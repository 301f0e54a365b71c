import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { ImportController } from '../import/import.controller';
import { ImportService } from '../import/import.service';
import { UploadParser } from '../server/upload.parser';
import { LoginBatcher } from './login.batcher';
import { LoginController } from './login.controller';
import { LoginService } from './login.service';
import { RemovalController } from '../removal/removal.controller';
import { RemovalService } from '../removal/removal.service';

@Module({
  imports: [StoreModule],
  controllers: [LoginController, ImportController, RemovalController],
  providers: [LoginService, LoginBatcher, ImportService, UploadParser, RemovalService],
})
export class LoginModule {}
