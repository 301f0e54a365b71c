import { Controller, Get, Injectable, Scope, UseGuards, UseInterceptors } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ClientProxyFactory, EventPattern, MessagePattern, RpcException } from '@nestjs/microservices';
import { Test } from '@nestjs/testing';
import { TrackEvent } from 'nestjs-rollcall';
import { concat, lastValueFrom, mergeMap, of, throwError, toArray } from 'rxjs';
import { afterwards, compile, guardOf, serve, tcpOnFreePort } from './support';

const payloadOf = (context) => context.switchToRpc().getData();
const signIn = (placeOf) => guardOf((context) => payloadOf(context).token, placeOf);

function controllerWith(...guards) {
  @Controller()
  @UseGuards(...guards)
  class Orders {
    @MessagePattern('list')
    list() {
      return 'none';
    }

    @MessagePattern('buy')
    @TrackEvent('purchase')
    buy() {
      return of('paid', 'sent');
    }

    @MessagePattern('sold-out')
    @TrackEvent('purchase')
    soldOut() {
      return concat(
        of('paid'),
        throwError(() => new RpcException('sold out')),
      );
    }

    @EventPattern('rated')
    @TrackEvent('rating')
    rated() {}
  }
  return Orders;
}

function clientOf(tcp) {
  const client = ClientProxyFactory.create(tcp);
  afterwards(() => client.close());
  const send = (pattern, payload) =>
    lastValueFrom(client.send(pattern, payload).pipe(toArray())).catch(({ message }) => message);
  return { send, emit: (pattern, payload) => lastValueFrom(client.emit(pattern, payload)) };
}

async function listen(module) {
  const tcp = await tcpOnFreePort();
  const app = module.createNestMicroservice({ ...tcp, logger: false });
  afterwards(() => app.close());
  await app.listen();
  return clientOf(tcp);
}

async function start(metadata, userId?) {
  const { module, ...host } = await compile(metadata, userId);
  return { ...host, ...(await listen(module)) };
}

@Injectable({ scope: Scope.REQUEST })
class GuardForEachCall {
  canActivate = signIn(payloadOf).canActivate;
}

it.each([
  ['a guard puts on the payload', [signIn(payloadOf)], []],
  ['a guard puts on the context', [signIn((context) => context.switchToRpc().getContext())], []],
  ['a global guard finds', [], [{ provide: APP_GUARD, useValue: signIn(payloadOf) }]],
  [
    'a global guard for each call finds',
    [],
    [{ provide: APP_GUARD, useClass: GuardForEachCall, scope: Scope.REQUEST }],
  ],
])('records the user whom %s, with only a microservice', async (_name, guards, providers) => {
  const { send, emit, recorded, workspaces, errors } = await start({
    controllers: [controllerWith(...guards)],
    providers,
  });
  await emit('rated', { token: 4 });

  expect(await send('list', { token: 1 })).toEqual(['none']);
  expect(await send('buy', { token: 2, user: { id: 66 } })).toEqual(['paid', 'sent']);
  expect(await send('sold-out', { token: 3 })).toBe('sold out');
  expect(await send('buy', { token: 13 })).toBe('Forbidden resource');
  expect(await send('buy', { user: { id: 67 } })).toEqual(['paid', 'sent']);
  expect(await send('list', 'text')).toEqual(['none']);
  expect(await recorded()).toEqual({ view: [1, 2, 3, 4], purchase: [2], rating: [4] });
  expect(await workspaces()).toEqual(['w1', 'w2', 'w3', 'w4']);
  expect(errors).toEqual([]);
});

it('keeps two applications with the same controller apart, and lets a third do without Rollcall', async () => {
  const controllers = [controllerWith(signIn(payloadOf))];
  const [first, second] = [await start({ controllers }), await start({ controllers })];
  const third = await listen(await Test.createTestingModule({ controllers }).compile());
  await first.send('buy', { token: 1 });
  await second.send('buy', { token: 2 });

  expect(await third.send('buy', { token: 3 })).toEqual(['paid', 'sent']);
  expect(await first.recorded()).toEqual({ view: [1], purchase: [1] });
  expect(await second.recorded()).toEqual({ view: [2], purchase: [2] });
});

it("takes a sender's word for the user if userId reads it from the context", async () => {
  const userId = (_request, context) => payloadOf(context).user?.id;
  const { send, recorded } = await start({ controllers: [controllerWith()] }, userId);
  await send('buy', { user: { id: 1 } });

  expect(await recorded()).toEqual({ view: [1], purchase: [1] });
});

it("records no event for a message that its class's interceptor fails, beside a route", async () => {
  const failCommit = mergeMap(() => throwError(() => new RpcException('no commit')));
  @Controller()
  @UseGuards(signIn(payloadOf))
  @UseInterceptors({ intercept: (_context, next) => next.handle().pipe(failCommit) })
  class Orders {
    @Get()
    route() {}

    @MessagePattern('buy')
    @TrackEvent('purchase')
    buy() {}
  }
  const { send, recorded } = await start({ controllers: [Orders] });

  expect(await send('buy', { token: 1 })).toBe('no commit');
  expect(await recorded()).toEqual({ view: [1] });
});

it('records the routes and the messages of one controller in a hybrid application', async () => {
  const firstArgument = (context) => context.getArgByIndex(0);
  @Controller()
  @UseGuards(
    guardOf((context) => (firstArgument(context).query ?? firstArgument(context)).token, firstArgument),
  )
  @TrackEvent('order')
  class Orders {
    @Get()
    route() {}

    @MessagePattern('order')
    message() {
      return 'ordered';
    }
  }
  const { module, recorded } = await compile({ controllers: [Orders] });
  const tcp = await tcpOnFreePort();
  const url = await serve(
    module,
    undefined,
    (app) => (app.connectMicroservice(tcp), app.startAllMicroservices()),
  );
  await fetch(`${url}/?token=1`);
  await clientOf(tcp).send('order', { token: 2 });

  expect(await recorded()).toEqual({ view: [1, 2], order: [1, 2] });
});
