import { Controller, Get } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { readSettings } from '../../src/config/settings-reader';
import { createAdapter, HTTP_APP_OPTIONS, setUpHttp } from '../../src/server/http-setup';
import { ServerModule } from '../../src/server/server.module';
import { useRedis } from '../support/service';

const fixture = useRedis();

class ForgetfulController {
  list() {}
}
const { prototype: handlers } = ForgetfulController;
Get('v1/forgotten')(handlers, 'list', Object.getOwnPropertyDescriptor(handlers, 'list'));
Controller()(ForgetfulController);

it('does not start with a route that declares no role', async () => {
  const settings = readSettings({ REDIS_URL: fixture.redis.url });
  const module = await Test.createTestingModule({
    imports: [ServerModule.register(settings)],
    controllers: [ForgetfulController],
  }).compile();
  const app = module.createNestApplication(createAdapter(settings), HTTP_APP_OPTIONS);
  setUpHttp(app, settings);

  await expect(app.init().finally(() => app.close())).rejects.toThrow('GET /v1/forgotten declares no role');
});
