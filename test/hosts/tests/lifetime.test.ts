import { Test } from '@nestjs/testing';
import { Rollcall, RollcallModule } from 'nestjs-rollcall';
import { RollcallTester, withTestRollcall } from 'nestjs-rollcall/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { runner } from './support';

/** The sockets and processes that would keep this one alive. The runner has timers of its own. */
const openHandles = () => process.getActiveResourcesInfo().filter((kind) => /^(TCP|Pipe|Process)/.test(kind));

// The system takes a moment to close a socket.
let before;
beforeAll(async () => {
  await sleep(200);
  before = openHandles();
});

describe.each([
  ['a private Redis', {}],
  ['a named Redis', { redisUrl: process.env.TEST_REDIS_URL }],
])('a test on %s', (_name, options) => {
  it.each(['before the start', 'after the start', 'never'])(
    'asks, resets and leaves nothing open, with timers faked %s',
    async (when) => {
      if (when === 'before the start') runner.useFakeTimers();
      const builder = Test.createTestingModule({ imports: [RollcallModule.forRoot()] });
      const module = await (await withTestRollcall(builder, options).compile()).init();
      if (when === 'after the start') runner.useFakeTimers();
      const [rollcall, tester] = [module.get(Rollcall), module.get(RollcallTester)];
      tester.setTime(new Date('2024-05-01T12:00Z'));
      rollcall.track(1);
      await tester.reset();
      rollcall.track(2);
      await rollcall.recordLogin({ userId: 3 });
      tester.setTime(new Date('2024-05-02T12:00Z'));
      await rollcall.runRollups();

      expect(await rollcall.listActive({ from: '2024-05-01' })).toMatchObject({ userIds: [2, 3] });
      expect(await rollcall.countRollup({ name: 'month_loginOnce' })).toMatchObject({ count: 2 });
      expect(openHandles().length).toBeGreaterThan(before.length);
      rollcall.track(4);
      await module.close();
      runner.useRealTimers();
      for (let tries = 0; tries < 200 && openHandles().length > before.length; tries++) await sleep(10);
      expect(openHandles()).toEqual(before);
    },
  );
});
