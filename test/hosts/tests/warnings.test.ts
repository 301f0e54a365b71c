import { ApolloDriver } from '@nestjs/apollo';
import { GraphQLModule, Query, ResolveField, Resolver } from '@nestjs/graphql';
import { Test } from '@nestjs/testing';
import { SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { RollcallModule, TrackEvent } from 'nestjs-rollcall';
import { withTestRollcall } from 'nestjs-rollcall/testing';
import { runner } from './support';

@Resolver('Order')
class Orders {
  @Query()
  @TrackEvent('order')
  order() {}

  @ResolveField()
  @TrackEvent('invoice')
  invoice() {}
}

@WebSocketGateway()
class Chat {
  @TrackEvent('connect')
  handleConnection() {}

  @SubscribeMessage('say')
  @TrackEvent('message')
  say() {}
}

async function warningsOf(providers, track, graphql = {}) {
  const warnings = [];
  const logger = { log() {}, error() {}, warn: (line) => warnings.push(line) };
  // Beside another version of Nest than its own, Rollcall writes to the console.
  const output = runner.spyOn(process.stdout, 'write').mockReturnValue(true);
  const typeDefs = 'type Order { invoice: String } type Query { order: Order }';
  const imports = [
    RollcallModule.forRoot({ track }),
    GraphQLModule.forRoot({ driver: ApolloDriver, typeDefs, ...graphql }),
  ];
  const builder = Test.createTestingModule({ imports, providers }).setLogger(logger);
  const module = await withTestRollcall(builder, { redisUrl: process.env.TEST_REDIS_URL }).compile();
  await (await module.createNestApplication().init()).close();
  warnings.push(...output.mock.calls.map(([text]) => text).filter((text) => text.includes('WARN')));
  output.mockRestore();
  return warnings;
}

const track = { userId: (request) => request.user?.id };

it('says at the start which handlers cannot be tracked', async () => {
  expect(await warningsOf([Orders, Chat], track)).toEqual([
    expect.stringMatching(/@TrackEvent on Orders.invoice records nothing: .*fieldResolverEnhancers/),
    expect.stringMatching(/@TrackEvent on Chat.handleConnection records nothing: .*call Rollcall's track/),
  ]);
});

it.each([{ useClass: Orders }, { useFactory: () => new Orders() }])(
  'says so of a resolver that is provided under another name',
  async (recipe) => {
    expect(await warningsOf([{ provide: 'orders', ...recipe }], track)).toEqual([
      expect.stringMatching(/Orders may go untracked/),
    ]);
  },
);

it('says nothing if all can be tracked', async () => {
  expect(
    await warningsOf([Orders, { provide: 'alias', useExisting: Orders }], track, {
      fieldResolverEnhancers: ['interceptors'],
    }),
  ).toEqual([]);
});
