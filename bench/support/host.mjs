// A Nest application with one empty route, whose guard signs in one of many users. It prints its address.
import { Controller, Get, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { RollcallModule } from '../../dist/index.js';

const { platform, redisUrl, keyPrefix, users, isTracked } = JSON.parse(process.argv[2]);

class Home {
  home() {
    return { ok: true };
  }
}
Get()(Home.prototype, 'home', Object.getOwnPropertyDescriptor(Home.prototype, 'home'));
Controller()(Home);

class Host {}
const track = { userId: (request) => request.user?.id };
const imports = isTracked ? [RollcallModule.forRoot({ redisUrl, keyPrefix, track })] : [];
Module({ imports, controllers: [Home] })(Host);

const adapter = platform === 'Express' ? new ExpressAdapter() : new FastifyAdapter();
const app = await NestFactory.create(Host, adapter, { logger: ['error'] });
let requests = 0;
app.useGlobalGuards({
  canActivate(context) {
    context.switchToHttp().getRequest().user = { id: requests++ % users };
    return true;
  },
});
await app.enableShutdownHooks().listen(0, '127.0.0.1');
console.log(await app.getUrl());
