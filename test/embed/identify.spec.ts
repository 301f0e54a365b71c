import { Controller, Get, Req, UseGuards } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { Rollcall, RollcallModule, TrackEvent } from '../../src';
import { RollcallTester, withTestRollcall } from '../../src/testing';
import { presentClock, useHosts } from '../support/host';
import { useRedis } from '../support/service';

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
  async function start(options = { redisUrl: fixture.redis.url }) {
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

  it.each([
    ['setTraits', { userIds: ['1'], traits: { plan: 'pro' } }],
    ['identifyUsers', { users: [{ userId: 1, traits: { plan: 'pro' } }, null] }],
  ])('gives way to a later %s, as that does to a later identify', async (method, input) => {
    const { url } = await fixture.start({}, presentClock());
    const { rollcall, traitsOf } = await start({ url });
    [1, 2].forEach((userId) => rollcall.identify(userId, BOTH));
    await expect(rollcall[method]()).rejects.toMatchObject({ status: 400 });
    await rollcall[method](input);
    expect([await traitsOf(1), await traitsOf(2)]).toEqual([{ ...BOTH, plan: 'pro' }, BOTH]);

    rollcall.identify(1, BOTH);
    expect(await traitsOf(1)).toEqual(BOTH);
  });

  it('is no repeat after an import', async () => {
    const { rollcall, traitsOf } = await start();
    rollcall.identify(1, BOTH);
    await rollcall.flush();
    await rollcall.importTraits({ file: 'user_id,plan\n1,pro', contentType: 'text/csv', columns: ['plan'] });
    rollcall.identify(1, BOTH);

    expect(await traitsOf(1)).toEqual(BOTH);
  });
});
