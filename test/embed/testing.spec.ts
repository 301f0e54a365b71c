import { Controller, Get, Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { readdirSync, rmdirSync } from 'node:fs';
import os from 'node:os';
import { ApiError, Rollcall, RollcallModule, TrackEvent } from '../../src';
import { RollcallTester, withTestRollcall } from '../../src/testing';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';

const modules = [];
const closeAll = () => Promise.all(modules.splice(0).map((module) => module.close()));
afterEach(closeAll);
const fixture = useRedis();

const builderOf = (options) => Test.createTestingModule({ imports: [RollcallModule.forRoot(options)] });

async function compile(builder) {
  const module = await builder.compile();
  modules.push(module);
  return { module, rollcall: module.get(Rollcall), tester: module.get(RollcallTester) };
}
const start = (options = {}, testOptions = { redisUrl: fixture.redis.url }) =>
  compile(withTestRollcall(builderOf(options), testOptions));
const connections = async () => /total_connections_received:(\d+)/.exec(await fixture.redis.client.info())[1];

it("keeps the application's settings on a private Redis, which it removes, and never reaches the named one", async () => {
  const directory = temporaryDirectory();
  const tmpdir = jest.spyOn(os, 'tmpdir').mockReturnValue(directory);
  const before = await connections();
  const options = { redisUrl: fixture.redis.url, userIds: 'string', timeZone: 'Asia/Tokyo' };
  const { module, rollcall, tester } = await start(options, {});
  tmpdir.mockRestore();
  await module.init();
  tester.setTime(new Date('2024-05-01T16:00Z'));
  rollcall.track('ann');

  expect(await rollcall.listActive({ from: '2024-05-02' })).toMatchObject({ userIds: ['ann'] });
  expect(readdirSync(directory)).toHaveLength(1);
  await closeAll();
  expect(readdirSync(directory)).toEqual([]);
  expect(await connections()).toBe(before);
  rmdirSync(directory);
});

it('gives each test a prefix of its own on a named Redis, and removes only that', async () => {
  await fixture.redis.client.set('other', 1);
  const [first, second] = [await start({ keyPrefix: 'shop:' }), await start({ keyPrefix: 'shop:' })];
  first.rollcall.track(1);
  second.rollcall.track(2);
  await first.rollcall.runRollups();
  await first.rollcall.setTraits({ userIds: [1], traits: { plan: 'pro' } });

  expect(await first.rollcall.listActive({ from: '-1d' })).toMatchObject({ userIds: [1] });
  await first.tester.reset();
  expect(await second.rollcall.listActive({ from: '-1d' })).toMatchObject({ userIds: [2] });
  first.rollcall.track(3);
  await closeAll();
  expect(await fixture.redis.client.keys('*')).toEqual(['other']);
});

it("stands in for a service, with the settings that the test gives, and under forRootAsync's options", async () => {
  const fetches = jest.spyOn(globalThis, 'fetch');
  const useFactory = async () => ({ url: fixture.redis.url.replace('redis', 'http'), key: 'secret' });
  const builder = Test.createTestingModule({ imports: [RollcallModule.forRootAsync({ useFactory })] });
  const { rollcall } = await compile(
    withTestRollcall(builder, { redisUrl: fixture.redis.url, userIds: 'string' }),
  );
  rollcall.track('ann');

  expect(await rollcall.listActive({ from: '-1d' })).toMatchObject({ userIds: ['ann'] });
  expect(fetches).not.toHaveBeenCalled();
  fetches.mockRestore();
});

it('dates each visit by the clock of its moment, whichever way the clock moves', async () => {
  const { rollcall, tester } = await start();
  const times = ['2024-05-01T12:00Z', '2031-01-01T23:59:59.999Z', '2020-02-29T00:00Z', '2024-05-01T12:00Z'];
  times.forEach((time, userId) => {
    tester.setTime(time);
    rollcall.track(userId);
  });
  const lists = [];
  for (const time of times) {
    tester.setTime(new Date(time));
    lists.push((await rollcall.listActive()).userIds);
  }

  expect(lists).toEqual([[0, 3], [1], [2], [0, 3]]);
  expect(new Date().getFullYear()).not.toBe(2024);
  expect(() => tester.setTime('soon')).toThrow('setTime needs a valid time, not "soon"');
});

it("keeps each of one user's days, in whatever order the clock comes to them", async () => {
  const { rollcall, tester } = await start();
  for (const time of ['03T00:10', '02T23:50', '03T00:20', '01T23:59', '02T00:00', '05T12:00', '04T13:00']) {
    tester.setTime(`2024-05-${time}Z`);
    rollcall.track(1);
  }
  tester.setTime('2024-05-05T12:00Z');

  expect(await rollcall.countActive({ from: '2024-05-01', match: 'all' })).toMatchObject({ count: 1 });
});

it('keeps no answer, first visit or rollup from another time', async () => {
  const { rollcall, tester } = await start();
  const visitOn = (day, ...userIds) => {
    tester.setTime(`${day}T12:00Z`);
    for (const userId of userIds) rollcall.track(userId);
  };
  const counts = async () => {
    await rollcall.runRollups();
    return [
      (await rollcall.countActive({ from: '-29d' })).count,
      (await rollcall.countActive({ match: 'first' })).count,
      (await rollcall.countRollup({ name: 'month_loginOnce' })).count,
    ];
  };
  visitOn('2024-05-09', 1, 2);
  visitOn('2024-05-10', 3, 4);
  expect(await counts()).toEqual([4, 2, 2]);
  visitOn('2024-03-01', 3);
  visitOn('2024-03-02', 5);
  expect(await counts()).toEqual([2, 1, 1]);
  visitOn('2024-05-09', 6);
  visitOn('2024-05-10');
  expect(await counts()).toEqual([5, 1, 3]);
});

it.each(['2024-05-01', '2040-05-01'])('tells who is online by its clock, on %s', async (day) => {
  const { rollcall, tester } = await start({ recentHours: 24 });
  const onlineAt = async (time) => {
    tester.setTime(`${day}T${time}Z`);
    return (await rollcall.countOnline()).count;
  };
  tester.setTime(`${day}T12:00Z`);
  rollcall.track(1);
  await rollcall.flush();
  tester.setTime(`${day}T12:04Z`);
  rollcall.track(1);
  rollcall.track(2);

  expect([await onlineAt('12:09'), await onlineAt('12:10'), await onlineAt('12:01')]).toEqual([2, 0, 1]);
});

it('runs nothing by itself, and believes its clock in a run that drops days', async () => {
  const { module, rollcall, tester } = await start({ keepDays: 31 });
  await module.init();
  tester.setTime('2040-01-01T12:00Z');
  rollcall.track(1);
  await rollcall.flush();
  tester.setTime('2040-06-01T12:00Z');
  expect(await rollcall.countActive({ from: '2040-01-01' })).toMatchObject({ count: 1 });
  expect(await fixture.redis.client.keys('*rollup-runs')).toEqual([]);

  await rollcall.runRollups();
  expect(await rollcall.getInfo()).toMatchObject({ firstKeptDay: '2040-05-01' });
});

it('forgets what is stored, what waits and what was a repeat at a reset, but not the time', async () => {
  const { rollcall, tester } = await start({ userIds: 'string' });
  tester.setTime('2024-05-01T12:00Z');
  rollcall.track('ann', 'buy');
  rollcall.track('bob');
  expect(await rollcall.countActive()).toMatchObject({ count: 1 });
  const { id } = await rollcall.createPin({ name: 'Daily', query: '' });
  expect(await rollcall.updatePin({ id, name: 'DAU' })).toEqual({ id, name: 'DAU', query: '' });
  rollcall.track('eve');
  await tester.reset();

  expect(await fixture.redis.client.dbsize()).toBe(0);
  expect(await rollcall.listPins()).toEqual({ pins: [] });
  expect(await rollcall.countActive()).toMatchObject({ count: 0 });
  rollcall.track('bob');
  expect(await rollcall.listActive({ from: '2024-05-01' })).toMatchObject({ userIds: ['bob'] });
  expect(await rollcall.getInfo()).toMatchObject({ today: '2024-05-01', role: 'admin' });
});

it('says what is wrong with its use', async () => {
  await expect(start({ timezone: 'UTC' })).rejects.toThrow('Unknown option "timezone"');
  await expect(start({}, { redisCluster: 'a:1' })).rejects.toThrow('withTestRollcall takes no redisCluster');
  const { rollcall } = await start({}, { redisUrl: `${fixture.redis.url}/99` });
  await expect(rollcall.countActive()).rejects.toThrow('Cannot use the Redis of redisUrl');
  const { tester } = await compile(builderOf({ redisUrl: fixture.redis.url }));
  expect(() => tester.setTime(0)).toThrow('RollcallTester needs withTestRollcall');
});

it('opens nothing for an application whose own start fails', async () => {
  const broken = {
    provide: 'broken',
    useValue: { onApplicationBootstrap: () => Promise.reject(new Error('broken')) },
  };
  const builder = Test.createTestingModule({ imports: [RollcallModule.forRoot()], providers: [broken] });
  const before = await connections();
  const module = await withTestRollcall(builder, { redisUrl: fixture.redis.url }).compile();

  await expect(module.init()).rejects.toThrow('broken');
  expect(await connections()).toBe(before);
});

it('lets a call finish while a test advances its fake timers past the deadline', async () => {
  const { rollcall } = await start();
  await rollcall.getInfo();
  jest.useFakeTimers();
  let isDone = false;
  const count = rollcall.countActive({ from: '2020-01-01', to: '2020-01-01' }).finally(() => (isDone = true));
  while (!isDone) await jest.advanceTimersByTimeAsync(60_000);
  jest.useRealTimers();

  expect(await count).toMatchObject({ count: 0 });
});

describe('after a test has reset its modules', () => {
  it("keeps away from the application's Redis", async () => {
    jest.resetModules();
    const fresh = jest.requireActual('../../src');
    const imports = [fresh.RollcallModule.forRoot({ redisUrl: fixture.redis.url })];
    const module = await withTestRollcall(Test.createTestingModule({ imports })).compile();
    modules.push(module);
    await module.get(fresh.Rollcall).recordLogin({ userId: 1 });

    expect(await fixture.redis.client.dbsize()).toBe(0);
  });

  it('refuses with an ApiError', async () => {
    jest.resetModules();
    const { module, rollcall } = await compile(builderOf({ redisUrl: fixture.redis.url }));
    await module.init();

    await expect(rollcall.countActive({ from: 'soon' })).rejects.toBeInstanceOf(ApiError);
    expect([new Error('other') instanceof ApiError, null instanceof ApiError]).toEqual([false, false]);
  });
});

describe('a stand-in for Rollcall', () => {
  @Controller()
  class Shop {
    @Get()
    @TrackEvent('purchase')
    order() {}
  }

  async function request(mock, onError?) {
    const options = { redisUrl: fixture.redis.url, track: { userId: () => 7 }, onError };
    @Module({ imports: [RollcallModule.forRoot(options)], controllers: [Shop] })
    class AppModule {}
    const builder = Test.createTestingModule({ imports: [AppModule] });
    const app = (await builder.overrideProvider(Rollcall).useValue(mock).compile()).createNestApplication();
    await app.listen(0, '127.0.0.1');
    return (await fetch(await app.getUrl()).finally(() => app.close())).status;
  }

  it('gets all tracking, and nothing connects', async () => {
    const [mock, before] = [{ track: jest.fn() }, await connections()];
    await request(mock);

    expect(mock.track).toHaveBeenCalledWith(7);
    expect(mock.track).toHaveBeenCalledWith(7, 'purchase');
    expect(await connections()).toBe(before);
  });

  it('fails no request if it lacks track', async () => {
    const onError = jest.fn();

    expect(await request({}, onError)).toBe(200);
    expect(onError.mock.calls[0][0].message).toContain('Rollcall.track failed');
  });
});
