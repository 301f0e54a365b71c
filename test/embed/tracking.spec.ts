import { once } from 'node:events';
import {
  Catch,
  ConflictException,
  Controller,
  Get,
  HttpCode,
  HttpException,
  Req,
  Res,
  Scope,
  UseFilters,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { map } from 'rxjs';
import { Rollcall, RollcallModule, TrackEvent } from '../../src';
import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

class SignIn {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    if (request.query.user) request.user = { id: request.query.user };
    if (request.query.throttled) throw new HttpException('Slow down', 429);
    return !request.query.banned;
  }
}

@Controller()
@UseGuards(SignIn)
class Shop {
  constructor(private readonly rollcall: Rollcall) {}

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

  @Get('leave')
  async leave(@Req() request) {
    await this.rollcall.eraseUsers({ userIds: [request.user.id] });
  }

  @Get('close-account')
  @TrackEvent('account closed')
  async closeAccount(@Req() request) {
    await this.rollcall.eraseUsers({ userIds: [Number(request.user.id)] });
  }

  @Get('subscribe')
  @TrackEvent('purchase')
  @TrackEvent('subscription')
  subscribe() {}

  @Get('slow')
  @TrackEvent('purchase')
  async slow(@Req() { socket }) {
    await once(socket.destroy(), 'close');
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

@Controller('faq')
@TrackEvent('faq')
class Faq extends Help {}

@Catch()
class OwnReply {
  constructor(private readonly host: HttpAdapterHost) {}

  catch(error, context) {
    const [{ httpAdapter }, response] = [this.host, context.switchToHttp().getResponse()];
    httpAdapter.status(response, error.getStatus());
    httpAdapter.reply(response, 'sorry');
  }
}

const failToCommit = () => {
  throw new ConflictException();
};

@Controller({ path: 'bank', scope: Scope.REQUEST })
@UseGuards(SignIn)
@UseFilters(OwnReply)
@UseInterceptors({ intercept: (_, next) => next.handle().pipe(map(failToCommit)) })
class Bank {
  @Get()
  @TrackEvent('purchase')
  pay() {}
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
    const metadata = { imports: [RollcallModule.forRoot(options)], controllers: [Shop, Help, Faq, Bank] };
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

  it("tells a guard's refusal from a later failure, whatever the status, filter or scope", async () => {
    const { statusesOf, usersOf } = await start();

    expect(await statusesOf('/home?user=1&throttled=1', '/bank?user=2&throttled=1', '/bank?user=3')).toEqual([
      429, 429, 409,
    ]);
    expect(await usersOf()).toEqual([3]);
    expect(await usersOf('purchase')).toEqual([]);
  });

  it('records a request in each of two modules, given by a factory', async () => {
    const moduleOf = (keyPrefix, userId) =>
      RollcallModule.forRootAsync({
        useFactory: () => ({ redisUrl: fixture.redis.url, keyPrefix, track: { userId } }),
      });
    const imports = [
      moduleOf('users:', ({ user }) => user.id),
      moduleOf('teams:', ({ query }) => query.team),
    ];
    const { app, url } = await hosts.startApp({ imports, controllers: [Shop] }, new Adapter());
    await fetch(`${url}/buy?user=1&team=2`);

    const buyers = app.get(Rollcall, { each: true }).map(async (rollcall) => {
      await rollcall.flush();
      return (await rollcall.listActive({ event: 'purchase', from: '-1d' })).userIds;
    });
    expect((await Promise.all(buyers)).sort()).toEqual([[1], [2]]);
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
      '/faq?user=6',
    ];

    expect(await statusesOf(...paths)).toEqual([200, 409, 402, 200, 200, 200, 200, 200]);
    expect(await usersOf()).toEqual([1, 2, 3, 4, 5, 6, 50]);
    expect(await Promise.all(['purchase', 'signup', 'help', 'ticket', 'faq'].map(usersOf))).toEqual([
      [1],
      [50],
      [4],
      [5],
      [6],
    ]);
  });

  it('records the event of a handler that outlives its connection', async () => {
    const { statusesOf, usersOf } = await start();

    await expect(statusesOf('/slow?user=1')).rejects.toThrow('fetch failed');
    await eventually(async () => expect(await usersOf('purchase')).toEqual([1]));
  });

  it('does not record again a user whom the handler erases', async () => {
    const { statusesOf, usersOf } = await start();

    expect(await statusesOf('/home?user=1', '/leave?user=2')).toEqual([200, 200]);
    expect(await usersOf()).toEqual([1]);
  });

  it("does not bring an erased user back with the handler's event, but does with their next request", async () => {
    const { statusesOf, usersOf } = await start();

    expect(await statusesOf('/close-account?user=2', '/buy?user=1')).toEqual([200, 200]);
    expect([await usersOf(), await usersOf('*')]).toEqual([[1], [1]]);

    await statusesOf('/buy?user=2');
    expect(await usersOf('purchase')).toEqual([1, 2]);
  });

  it("records each of a handler's events", async () => {
    const { statusesOf, usersOf } = await start();

    await statusesOf('/subscribe?user=1');
    expect([await usersOf('purchase'), await usersOf('subscription')]).toEqual([[1], [1]]);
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

describe('the start', () => {
  @Controller()
  class Legacy {
    @Get()
    @HttpCode(410)
    @TrackEvent('gone')
    gone() {}
  }

  @TrackEvent('mail')
  class Mailer {
    send() {}
  }

  async function warningsWith(track) {
    const imports = [RollcallModule.forRoot({ redisUrl: fixture.redis.url, track })];
    const { logs } = await hosts.startApp({ imports, controllers: [Help, Legacy], providers: [Mailer] });
    return logs.filter((line) => line.includes('@TrackEvent'));
  }

  it('names each @TrackEvent that can record nothing', async () => {
    expect(await warningsWith({ userId: () => 1 })).toEqual([
      'warn [Rollcall] @TrackEvent on Legacy.gone records nothing: its @HttpCode is 410',
      expect.stringContaining('on Mailer records nothing: it has no route'),
    ]);
  });

  it('names their classes if the module has no track', async () => {
    expect(await warningsWith(undefined)).toEqual(
      ['Help', 'Legacy', 'Mailer'].map(
        (name) =>
          `warn [Rollcall] @TrackEvent on ${name} records nothing: RollcallModule has no track option`,
      ),
    );
  });
});

it('refuses a bad name in @TrackEvent as the class is defined', () => {
  expect(() => TrackEvent('')).toThrow("@TrackEvent's name must be");
});
