import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Controller, Get, HttpException, Req, Res, UseInterceptors } from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { mergeMap } from 'rxjs';
import { RollcallModule, TrackEvent } from '../../src';
import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

let client, hasDecided;

/** Makes the client leave, and gives the status that the request asks for once the server has noticed. */
async function decideLate({ socket, query }) {
  client.abort();
  await once(socket, 'close');
  await nextTurn();
  hasDecided = true;
  return Number(query.status);
}

const commitLate = {
  intercept: (context, next) =>
    next.handle().pipe(
      mergeMap(async (value) => {
        const status = await decideLate(context.switchToHttp().getRequest());
        if (status >= 400) throw new HttpException('Not committed', status);
        return value;
      }),
    ),
};

@Controller()
@UseInterceptors(commitLate)
class Bank {
  @Get('commit')
  @TrackEvent('purchase')
  pay() {
    return { paid: true };
  }
}

@Controller()
class Shop {
  @Get('own-reply')
  @TrackEvent('purchase')
  pay(@Req() request, @Res() response) {
    void decideLate(request).then((status) => void response.status(status).send('decided'));
  }
}

it.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('on %s, records the event of a client who left only if the reply then succeeds', async (_, Adapter) => {
  const options = { redisUrl: fixture.redis.url, track: { userId: ({ query }) => query.user } };
  const metadata = { imports: [RollcallModule.forRoot(options)], controllers: [Bank, Shop] };
  const { url, rollcall } = await hosts.startApp(metadata, new Adapter());
  const paths = [
    '/own-reply?user=1&status=402',
    '/own-reply?user=2&status=201',
    '/commit?user=3&status=409',
    '/commit?user=4&status=200',
  ];
  for (const path of paths) {
    [client, hasDecided] = [new AbortController(), false];
    await expect(fetch(url + path, { signal: client.signal })).rejects.toThrow('aborted');
    await eventually(() => expect(hasDecided).toBe(true));
  }

  await eventually(async () => {
    await rollcall.flush();
    expect((await rollcall.listActive({ event: 'purchase', from: '-1d' })).userIds).toEqual([2, 4]);
  }, 5_000);
});
