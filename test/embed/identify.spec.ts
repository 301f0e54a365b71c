import { Controller, Get, Req, UseGuards } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { PassThrough } from 'node:stream';
import { Rollcall, RollcallModule, TrackEvent } from '../../src';
import { RollcallTester, withTestRollcall } from '../../src/testing';
import { presentClock, useHosts } from '../support/host';
import { useRedis } from '../support/service';
import { setTraits } from '../support/traits';

const hosts = useHosts();
const fixture = useRedis({ 'maxmemory-policy': 'noeviction' });

class SignIn {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    const { id, ...traits } = request.query;
    if (id) request.user = { id, traits };
    return true;
  }
}

@Controller()
@UseGuards(SignIn)
class Shop {
  constructor(private readonly rollcall: Rollcall) {}

  @Get('home')
  home() {}

  @Get('join')
  @TrackEvent('signup')
  join(@Req() request) {
    request.user = { id: 50, traits: { plan: 'trial' } };
  }

  @Get('upgrade')
  @TrackEvent('upgrade')
  upgrade(@Req() { user }) {
    this.rollcall.identify(user.id, { plan: 'pro' });
  }

  @Get('leave')
  @TrackEvent('farewell')
  async leave(@Req() { user }) {
    await this.rollcall.eraseUsers({ userIds: [user.id] });
  }
}

const TRACK = { userId: ({ user }) => user?.id, traits: ({ user }) => user.traits };

describe('track.traits', () => {
  /** Serves the shop in a test's way, asks for the paths in turn, and leaves the application open. */
  async function visit(paths, { track = TRACK, mock } = {}) {
    const errors = [];
    const imports = [RollcallModule.forRoot({ track, onError: ({ message }) => errors.push(message) })];
    const builder = Test.createTestingModule({ imports, controllers: [Shop] });
    if (mock) builder.overrideProvider(Rollcall).useValue(mock);
    else withTestRollcall(builder, { redisUrl: fixture.redis.url });
    app = (await builder.compile()).createNestApplication(new FastifyAdapter(), { logger: false });
    await app.init();
    for (const url of paths) expect((await app.inject({ url })).statusCode).toBe(200);
    const rollcall = app.get(Rollcall);
    const traitsOf = async (userId) => (await rollcall.getProfile({ userId })).traits;
    return { rollcall, errors, traitsOf };
  }
  let app;
  afterEach(() => app.close());

  it('sets the traits of users and of a sign-up, and undoes neither an upgrade nor an erasure', async () => {
    const paths = [
      '/home',
      '/home?id=1&plan=free&org=a',
      '/join',
      '/upgrade?id=2&plan=free',
      '/leave?id=3&plan=free',
    ];
    const { traitsOf, errors } = await visit(paths);

    expect(await Promise.all([1, 50, 2, 3].map(traitsOf))).toEqual([
      { plan: 'free', org: 'a' },
      { plan: 'trial' },
      { plan: 'pro' },
      {},
    ]);
    expect(errors).toEqual([]);
  });

  it('costs neither the request nor the visit if it throws, and may give nothing', async () => {
    const traits = ({ user }) => (user.id === '1' ? user.org.id : undefined);
    const { rollcall, errors } = await visit(['/home?id=1', '/home?id=2'], { track: { ...TRACK, traits } });

    expect((await rollcall.listActive({ from: '-1d' })).userIds).toEqual([1, 2]);
    expect(errors).toEqual([expect.stringMatching(/^track.traits failed: /)]);
  });

  it.each(['userId', 'traits'])('reports an async %s, and outlives its rejection', async (name) => {
    const rejection = Promise.reject(new Error('The database is down'));
    const handle = jest.spyOn(rejection, 'catch');
    Promise.prototype.then.call(rejection, undefined, () => undefined);
    const { errors } = await visit(['/home?id=1'], { track: { ...TRACK, [name]: () => rejection } });

    // Jest keeps unhandled rejections from a test, so this looks for the handler.
    expect(handle).toHaveBeenCalled();
    expect(errors).toEqual([`track.${name} failed: it must not be async, or return a promise`]);
  });

  it("goes after an earlier write in a test's store too", async () => {
    const { rollcall, traitsOf } = await visit([]);
    const write = rollcall.setTraits({ userIds: [1], traits: { plan: 'trial' } });
    rollcall.identify(1, { plan: 'pro' });
    await write;

    expect(await traitsOf(1)).toEqual({ plan: 'pro' });
  });

  it("is emptied by the tester's reset, waiting or remembered", async () => {
    const { rollcall, traitsOf } = await visit(['/home?id=1&plan=free']);
    await rollcall.flush();
    rollcall.identify(2, { plan: 'pro' });
    await app.get(RollcallTester).reset();
    rollcall.identify(1, { plan: 'free' });

    expect([await traitsOf(1), await traitsOf(2)]).toEqual([{ plan: 'free' }, {}]);
  });

  it("goes to a stand-in's identify", async () => {
    const mock = { track: jest.fn(), identify: jest.fn() };
    await visit(['/home?id=1&plan=free'], { mock });

    expect(mock.identify.mock.calls).toEqual([['1', { plan: 'free' }]]);
  });

  it('still tracks into a stand-in that has no identify', async () => {
    const mock = { track: jest.fn() };
    const { errors } = await visit(['/home?id=1&plan=free'], { mock });

    expect(mock.track.mock.calls).toEqual([['1']]);
    expect(errors).toEqual([expect.stringContaining('identify is not a function')]);
  });
});

describe('a waiting identify', () => {
  async function start(options = { redisUrl: fixture.redis.url, identifyTraits: 'plan' }) {
    const { rollcall } = await hosts.start(options);
    const traitsOf = async (userId) => {
      await rollcall.flush();
      return (await rollcall.getProfile({ userId })).traits;
    };
    return { rollcall, traitsOf };
  }

  const BOTH = { plan: 'free', org: 'a' };

  it.each([
    ['eraseUsers', { userIds: ['01'] }, [{}, BOTH]],
    ['deleteTrait', { name: 'plan' }, [{ org: 'a' }, { org: 'a' }]],
    ['removeRecord', { userId: 1, day: 'today' }, [BOTH, BOTH]],
    ['dropDays', { event: 'view', from: '-1d', to: 'today' }, [BOTH, BOTH]],
  ])('gives way to %s on a full Redis only where that takes traits', async (method, input, left) => {
    const { rollcall, traitsOf } = await start();
    await rollcall.recordLogin({ userId: 1 });
    await fixture.redis.client.config('SET', 'maxmemory', 1);
    [1, 2].forEach((userId) => rollcall.identify(userId, BOTH));
    await rollcall[method](input).finally(() => fixture.redis.client.config('SET', 'maxmemory', 0));
    expect([await traitsOf(1), await traitsOf(2)]).toEqual(left);

    rollcall.identify(1, BOTH);
    expect(await traitsOf(1)).toEqual(BOTH);
  });

  const PRO = { ...BOTH, plan: 'pro' };

  describe.each([
    ['setTraits', { userIds: ['1'], traits: { plan: 'pro' } }, PRO],
    ['identifyUsers', { users: [{ userId: 1, traits: { plan: 'pro' } }, null] }, PRO],
    ['recordMessages', { batch: [{ type: 'identify', userId: 1, traits: { plan: 'pro' } }, null] }, PRO],
    ['importTraits', { file: 'user_id,plan\n1,pro', contentType: 'text/csv', columns: ['plan'] }, PRO],
    ['importTraits', { file: 'user_id\n1', contentType: 'text/csv', trait: 'plan', value: 'pro' }, PRO],
    ['deleteTrait', { name: 'plan' }, { org: 'a' }],
  ])('beside %s (%#)', (method, input, written) => {
    it('takes effect in the order of the calls, however the id is spelt', async () => {
      const { rollcall, traitsOf } = await start();
      await expect(rollcall[method]()).rejects.toThrow(/must|required|Content-Type|columns/);
      for (const userId of [1, '01']) {
        rollcall.identify(userId, BOTH);
        await rollcall[method](input);
        expect(await traitsOf(1)).toEqual(written);

        rollcall.identify(userId, BOTH);
        expect(await traitsOf(1)).toEqual(BOTH);

        const write = rollcall[method](input);
        rollcall.identify(userId, BOTH);
        await Promise.all([rollcall.flush(), write]);
        expect(await traitsOf(1)).toEqual(BOTH);
      }
    });
  });

  it('is stored if a later write refuses its value, or leaves its user out', async () => {
    const { rollcall, traitsOf } = await start();
    [1, 2].forEach((userId) => rollcall.identify(userId, BOTH));
    const { errors } = await rollcall.identifyUsers({ users: [{ userId: 1, traits: { plan: ['pro'] } }] });
    rollcall.identify(3, BOTH);
    await rollcall.importTraits({ file: 'user_id,plan\n4,pro', contentType: 'text/csv', columns: ['plan'] });

    expect(errors).toMatchObject([{ index: 0, trait: 'plan' }]);
    expect(await Promise.all([1, 2, 3].map(traitsOf))).toEqual([BOTH, BOTH, BOTH]);
  });

  it('stays a repeat after a write for other users or traits', async () => {
    const service = await fixture.start({}, presentClock());
    const { rollcall, traitsOf } = await start({ url: service.url });
    [1, 2].forEach((userId) => rollcall.identify(userId, BOTH));
    await rollcall.flush();
    // A value that is sent again would undo this.
    await setTraits(service, [1, 2], { plan: 'team', org: 'b' });
    await rollcall.setTraits({ userIds: [1], traits: { plan: 'pro' } });
    [1, 2].forEach((userId) => rollcall.identify(userId, BOTH));

    expect([await traitsOf(1), await traitsOf(2)]).toEqual([
      { plan: 'free', org: 'b' },
      { plan: 'team', org: 'b' },
    ]);
  });

  it("holds up a write for no longer than the module's timeout", async () => {
    const { rollcall, traitsOf } = await start({ redisUrl: fixture.redis.url, timeoutMs: 500 });
    const file = new PassThrough();
    const upload = rollcall.importTraits({ file, contentType: 'text/csv', columns: ['plan'] });
    rollcall.identify(1, BOTH);
    const write = rollcall.setTraits({ userIds: [1], traits: { plan: 'team' } });
    await expect(write).rejects.toThrow('Rollcall did not answer within 500 ms');
    file.end(Buffer.from('user_id,plan\n1,pro'));
    await upload;

    expect(await traitsOf(1)).toEqual(BOTH);
  });
});
