import { ClusterModule, ClusterService, RedisModule, RedisService } from '@liaoliaots/nestjs-redis';
import { type DynamicModule, Module } from '@nestjs/common';
import type { RedisOptions } from 'ioredis';
import type { RedisTarget } from '../config/redis-target';
import { clusterOptions, ONE_MASTER, sentinelOptions, singleOptions } from './client-options';
import { connect } from './connect';
import { RedisConnection } from './connection';
import { socketPathOf } from './data-directory';
import { SliceReader } from './slices';

// `Link` closes the client itself, and logs an outage once where the library would log every attempt.
const QUIET = { readyLog: false, errorLog: false, closeClient: false };

/** An application may provide an `AbortSignal` under this token, to end the wait for an absent Redis. */
export const GIVE_UP_SIGNAL = Symbol('GIVE_UP_SIGNAL');

/** Provides the one `RedisConnection`, whatever kind of server the settings name. */
@Module({})
export class RedisConnectionModule {
  static register(target: RedisTarget): DynamicModule {
    return {
      module: RedisConnectionModule,
      imports: [clientModule(target)],
      providers: [
        {
          provide: RedisConnection,
          inject: [
            target.kind === 'cluster' ? ClusterService : RedisService,
            { token: GIVE_UP_SIGNAL, optional: true },
          ],
          useFactory: (clients: ClusterService | RedisService, giveUp?: AbortSignal) =>
            connect(clients.getOrThrow(), target, giveUp),
        },
        SliceReader,
      ],
      exports: [RedisConnection, SliceReader],
    };
  }
}

function clientModule(target: RedisTarget): DynamicModule {
  return target.kind === 'cluster'
    ? ClusterModule.forRoot({ ...QUIET, config: { nodes: target.seeds, ...clusterOptions(target) } })
    : RedisModule.forRoot({ ...QUIET, config: masterOptions(target) });
}

export function masterOptions(target: Exclude<RedisTarget, { kind: 'cluster' }>): RedisOptions {
  if (target.kind === 'private') return { ...ONE_MASTER, path: socketPathOf(target.directory) };
  return target.kind === 'single' ? singleOptions(target) : sentinelOptions(target);
}
