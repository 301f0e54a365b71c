import { Test } from '@nestjs/testing';
import { Rollcall, RollcallModule } from 'nestjs-rollcall';
import { randomUUID } from 'node:crypto';

// This file imports no testing helper, so the core is first loaded while the timers are faked.
const runner = typeof jest === 'undefined' ? vi : jest;
afterEach(() => runner.useRealTimers());

it("starts, records and closes on the application's own Redis under fake timers", async () => {
  runner.useFakeTimers({ now: new Date('2024-05-01T12:00Z') });
  const options = { redisUrl: process.env.TEST_REDIS_URL, keyPrefix: `${randomUUID()}:` };
  const module = await Test.createTestingModule({ imports: [RollcallModule.forRoot(options)] }).compile();
  await module.init();
  const rollcall = module.get(Rollcall);
  await rollcall.recordLogin({ userId: 1 });
  rollcall.track(2);
  await rollcall.flush();

  expect(await rollcall.listActive({ from: '2024-05-01' })).toMatchObject({ userIds: [1, 2] });
  await module.close();
});
