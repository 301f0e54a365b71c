import { ConflictException, Controller, Get, Req, Res, UseGuards } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Rollcall, TrackEvent } from 'nestjs-rollcall';
import { compile, guardOf, serve } from './support';

const requestOf = (context) => context.switchToHttp().getRequest();

@Controller()
@UseGuards(guardOf((context) => requestOf(context).query.token, requestOf))
class Shop {
  constructor(private readonly rollcall: Rollcall) {}

  @Get('home')
  home() {}

  @Get('buy')
  @TrackEvent('purchase')
  buy() {}

  @Get('sold-out')
  @TrackEvent('purchase')
  soldOut() {
    throw new ConflictException();
  }

  @Get('declined')
  @TrackEvent('purchase')
  declined(@Res() response) {
    response.status(402).send('declined');
  }

  @Get('leave')
  @TrackEvent('farewell')
  async leave(@Req() request) {
    await this.rollcall.eraseUsers({ userIds: [request.user.id] });
  }
}

it.each([
  ['Express', () => undefined],
  ['Fastify', () => new FastifyAdapter()],
])('records a route after its guards and before its handler, on %s', async (_name, adapter) => {
  const { module, recorded, workspaces, errors } = await compile({ controllers: [Shop] });
  const url = await serve(module, adapter());
  const calls = [
    ['home', 1],
    ['buy', 2],
    ['sold-out', 3],
    ['declined', 4],
    ['leave', 5],
    ['buy', 13],
    ['buy', ''],
  ];
  const statuses = [];
  for (const [path, token] of calls) statuses.push((await fetch(`${url}/${path}?token=${token}`)).status);

  expect(statuses).toEqual([200, 200, 409, 402, 200, 403, 200]);
  expect(await recorded()).toEqual({ view: [1, 2, 3, 4], purchase: [2] });
  expect(await workspaces()).toEqual(['w1', 'w2', 'w3', 'w4']);
  expect(errors).toEqual([]);
});
