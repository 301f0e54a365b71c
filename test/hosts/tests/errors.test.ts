import { ApolloDriver } from '@nestjs/apollo';
import { Controller, Get, UseFilters } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { GraphQLModule, Query, Resolver } from '@nestjs/graphql';
import { ClientProxyFactory, MessagePattern } from '@nestjs/microservices';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { ApiError, ApiErrorFilter } from 'nestjs-rollcall';
import { lastValueFrom } from 'rxjs';
import { io } from 'socket.io-client';
import { afterwards, compile, serve, tcpOnFreePort } from './support';

function refuse(statusCode, message) {
  throw new ApiError(new Response(null, { status: statusCode }), { statusCode, message });
}
const badDay = () => refuse(400, 'from must be a day');
const badKey = () => refuse(401, 'The key is unknown');

/** `send` gives the message that the caller of a handler gets. */
async function expectSafeMessages(send) {
  expect(await send('badDay')).toBe('from must be a day');
  expect(await send('badKey')).toBe('Internal server error');
}

it.each([
  ['Express', () => undefined],
  ['Fastify', () => new FastifyAdapter()],
])('answers for a route and a resolver on %s', async (_name, adapter) => {
  @Controller()
  class Routes {
    @Get('badDay') badDay() {
      badDay();
    }
    @Get('badKey') badKey() {
      badKey();
    }
  }
  @Resolver()
  class Queries {
    @Query() badDay() {
      badDay();
    }
    @Query() badKey() {
      badKey();
    }
  }
  const { module } = await compile({
    imports: [
      GraphQLModule.forRoot({ driver: ApolloDriver, typeDefs: 'type Query { badDay: Int, badKey: Int }' }),
    ],
    controllers: [Routes],
    providers: [Queries, { provide: APP_FILTER, useClass: ApiErrorFilter }],
  });
  const url = await serve(module, adapter());

  await expectSafeMessages(async (name) => (await (await fetch(`${url}/${name}`)).json()).message);
  await expectSafeMessages(async (name) => {
    const body = JSON.stringify({ query: `{ ${name} }` });
    const response = await fetch(`${url}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    return (await response.json()).errors[0].message;
  });
});

it('answers for a gateway', async () => {
  @WebSocketGateway()
  @UseFilters(ApiErrorFilter)
  class Gateway {
    @SubscribeMessage('badDay') badDay() {
      badDay();
    }
    @SubscribeMessage('badKey') badKey() {
      badKey();
    }
  }
  const { module } = await compile({ providers: [Gateway] });
  const socket = io(await serve(module), { transports: ['websocket'], forceNew: true });
  afterwards(() => socket.close());

  await expectSafeMessages(
    (name) =>
      new Promise((resolve) => socket.once('exception', ({ message }) => resolve(message)).emit(name)),
  );
});

it('answers for a microservice', async () => {
  @Controller()
  @UseFilters(ApiErrorFilter)
  class Handlers {
    @MessagePattern('badDay') badDay() {
      badDay();
    }
    @MessagePattern('badKey') badKey() {
      badKey();
    }
  }
  const { module } = await compile({ controllers: [Handlers] });
  const tcp = await tcpOnFreePort();
  const app = module.createNestMicroservice({ ...tcp, logger: false });
  afterwards(() => app.close());
  await app.listen();
  const client = ClientProxyFactory.create(tcp);
  afterwards(() => client.close());

  await expectSafeMessages((name) => lastValueFrom(client.send(name, {})).catch(({ message }) => message));
});
