import { ConflictException, Controller, Get, Req, Res, UseGuards } from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { RollcallModule, TrackEvent } from '../../src';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

class SignIn {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    if (request.query.user) request.user = { id: request.query.user };
    return !request.query.banned;
  }
}

@Controller()
@UseGuards(SignIn)
class Shop {
  @Get('home')
  home() {
    return 'home';
  }

  @Get('buy')
  @TrackEvent('purchase')
  async buy() {}

  @Get('sold-out')
  @TrackEvent('purchase')
  async soldOut() {
    throw new ConflictException();
  }

  @Get('declined')
  @TrackEvent('purchase')
  declined(@Res() response) {
    response.status(402).send('declined');
  }

  @Get('join')
  @TrackEvent('signup')
  join(@Req() request) {
    request.user = { id: 50 };
  }
}

@Controller('help')
@UseGuards(SignIn)
@TrackEvent('help')
class Help {
  @Get()
  read() {}

  @Get('ask')
  @TrackEvent('ticket')
  ask() {}
}

describe.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('a host on %s', (_, Adapter) => {
  async function start(userId = (request) => request.user?.id) {
    const errors = [];
    const options = {
      redisUrl: fixture.redis.url,
      track: { userId },
      onError: (error) => errors.push(error),
    };
    const metadata = { imports: [RollcallModule.forRoot(options)], controllers: [Shop, Help] };
    const { url, rollcall } = await hosts.startApp(metadata, new Adapter());
    const statusesOf = (...paths) => Promise.all(paths.map(async (path) => (await fetch(url + path)).status));
    const usersOf = async (event?) => {
      await rollcall.flush();
      return (await rollcall.listActive({ event, from: '-1d' })).userIds;
    };
    return { statusesOf, usersOf, errors };
  }

  it('records the users that its guards let in, and no guest', async () => {
    const { statusesOf, usersOf, errors } = await start();

    expect(await statusesOf('/home?user=0', '/home?user=1', '/home', '/home?user=2&banned=1')).toEqual([
      200, 200, 200, 403,
    ]);
    expect(await usersOf()).toEqual([0, 1]);
    expect(errors).toEqual([]);
  });

  it("records a handler's event only when it succeeds", async () => {
    const { statusesOf, usersOf } = await start();
    const paths = [
      '/buy?user=1',
      '/sold-out?user=2',
      '/declined?user=3',
      '/buy',
      '/join',
      '/help?user=4',
      '/help/ask?user=5',
    ];

    expect(await statusesOf(...paths)).toEqual([200, 409, 402, 200, 200, 200, 200]);
    expect(await usersOf()).toEqual([1, 2, 3, 4, 5, 50]);
    expect(await Promise.all(['purchase', 'signup', 'help', 'ticket'].map(usersOf))).toEqual([
      [1],
      [50],
      [4],
      [5],
    ]);
  });

  it('serves a request whose id is bad, or makes the function throw', async () => {
    const { statusesOf, usersOf, errors } = await start((request) => request.user.id);

    expect(await statusesOf('/home', '/home?user=seven', '/home?user=1')).toEqual([200, 200, 200]);
    expect(await usersOf()).toEqual([1]);
    expect(errors.map(({ message }) => message).sort()).toEqual([
      expect.stringContaining('userId must be a whole number'),
      expect.stringContaining('track.userId failed'),
    ]);
  });

  it("gets none of the service's routes", async () => {
    const { statusesOf } = await start();
    expect(await statusesOf('/', '/v1/info', '/metrics', '/health/live', '/docs')).toEqual([
      404, 404, 404, 404, 404,
    ]);
  });
});

it('refuses a bad name in @TrackEvent as the class is defined', () => {
  expect(() => TrackEvent('')).toThrow("@TrackEvent's name must be");
});
