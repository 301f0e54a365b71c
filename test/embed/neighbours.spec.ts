import { RedisModule, RedisService } from '@liaoliaots/nestjs-redis';
import { Inject, Injectable, Logger, Module } from '@nestjs/common';
import { Interval, ScheduleModule, SchedulerRegistry } from '@nestjs/schedule';
import { register } from 'prom-client';
import { Rollcall, RollcallModule } from '../../src';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

it("leaves the host's schedule, Redis module, logger and metrics as they are", async () => {
  @Injectable()
  class Jobs {
    @Interval('own', 60_000)
    run() {}
  }
  const { url } = fixture.redis;
  const { app, rollcall, logs } = await hosts.startApp({
    imports: [
      ScheduleModule.forRoot(),
      RedisModule.forRoot({ config: { url: `${url}/2` }, readyLog: false }),
      RollcallModule.forRoot({ redisUrl: url }),
    ],
    providers: [Jobs],
  });
  await rollcall.recordLogin({ userId: 1 });
  await rollcall.runRollups();
  expect(await (await rollcall.getMetrics()).text()).toContain('rollcall_logins_recorded_total 1');
  new Logger('Host').log('still mine');

  expect(app.get(SchedulerRegistry).getIntervals()).toEqual(['own']);
  expect(app.get(SchedulerRegistry).getCronJobs().size).toBe(0);
  expect(await app.get(RedisService).getOrThrow().dbsize()).toBe(0);
  expect(register.getMetricsAsArray()).toEqual([]);
  expect(logs).toContain('log [Host] still mine');
  expect(logs.filter((line) => /Starting Nest|CoreModule|^error/.test(line))).toEqual([
    'log [NestFactory] Starting Nest application...',
  ]);
});

it('runs twice in one application, with different prefixes', async () => {
  const featureOf = (keyPrefix, userIds) => {
    @Module({
      imports: [RollcallModule.forRoot({ redisUrl: fixture.redis.url, keyPrefix, userIds, isGlobal: false })],
      providers: [{ provide: keyPrefix, useExisting: Rollcall }],
    })
    class Feature {}
    return Feature;
  };
  const { app } = await hosts.startApp({
    imports: [featureOf('shop:', 'integer'), featureOf('blog:', 'string')],
  });
  const [shop, blog] = [app.get('shop:'), app.get('blog:')];
  shop.track(1);
  blog.track('ann');
  await Promise.all([shop.flush(), blog.flush()]);

  expect(await shop.listActive({ from: '-1d' })).toMatchObject({ userIds: [1] });
  expect(await blog.listActive({ from: '-1d' })).toMatchObject({ userIds: ['ann'] });
});

it('can be injected in any module, and called before the host has started', async () => {
  @Injectable()
  class Early {
    count;
    constructor(@Inject(Rollcall) rollcall) {
      this.count = rollcall.countActive();
    }
  }
  @Module({ providers: [Early] })
  class Feature {}
  const { app } = await hosts.startApp({
    imports: [Feature, RollcallModule.forRoot({ redisUrl: fixture.redis.url })],
  });

  expect(await app.get(Early).count).toMatchObject({ count: 0 });
});
