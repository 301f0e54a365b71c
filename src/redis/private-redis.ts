import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import { lock } from 'proper-lockfile';
import { messageOf, SetupError } from '../errors';
import { isListening, startServer } from './private-server';
import { linkSocket, socketPathOf } from './private-socket';

const HOLDER_NAME = 'rollcall-holder';

/**
 * A hold on the private Redis of a data directory. The first holder starts the server and the last
 * one stops it. A hold is a named connection, so that of a killed process ends by itself.
 */
export class PrivateRedis {
  private readonly logger = new Logger('Redis');
  private readonly holder: Redis;
  private restart?: Promise<void>;

  private constructor(private readonly directory: string) {
    this.holder = new Redis({
      path: socketPathOf(directory),
      connectionName: HOLDER_NAME,
      lazyConnect: true,
      commandTimeout: 10_000,
      retryStrategy: () => 100,
    });
    this.holder.on('error', () => this.restartIfDead());
  }

  static async hold(directory: string): Promise<PrivateRedis> {
    try {
      mkdirSync(directory, { recursive: true });
      chmodSync(directory, 0o700);
    } catch (error) {
      throw new SetupError(`DATA_DIR must be a directory of this user: ${messageOf(error)}`);
    }
    linkSocket(directory);
    const redis = new PrivateRedis(directory);
    await redis.exclusively(async () => {
      if (!(await isListening(directory))) await startServer(directory);
      // This waits for as long as Redis takes to load its data.
      await redis.holder.connect().catch((error: unknown) => {
        redis.holder.disconnect();
        throw new SetupError(`Cannot use the Redis in DATA_DIR (${messageOf(error)}); see redis.log there`);
      });
    });
    return redis;
  }

  async release(): Promise<void> {
    this.holder.removeAllListeners('error').on('error', () => undefined);
    await this.restart;
    await this.exclusively(async () => {
      this.holder.disconnect();
      if (await isListening(this.directory)) await this.stopUnlessHeld();
    });
  }

  private async stopUnlessHeld(): Promise<void> {
    const client = new Redis({
      path: socketPathOf(this.directory),
      commandTimeout: 10_000,
      retryStrategy: null,
    });
    try {
      if (String(await client.client('LIST')).includes(` name=${HOLDER_NAME} `)) return;
      // Redis answers a successful SHUTDOWN by closing the connection.
      await client.shutdown().catch(() => undefined);
    } finally {
      client.disconnect();
    }
  }

  private restartIfDead(): void {
    this.restart ??= this.exclusively(async () => {
      if (await isListening(this.directory)) return;
      this.logger.warn('The private Redis has stopped; starting it again');
      await startServer(this.directory);
    })
      .catch(async (error: unknown) => {
        this.logger.error(messageOf(error));
        await sleep(1_000);
      })
      .finally(() => (this.restart = undefined));
  }

  /** Two servers on one directory would corrupt it, so starting and stopping take a lock. */
  private async exclusively(work: () => Promise<void>): Promise<void> {
    const unlock = await lock(this.directory, {
      lockfilePath: join(this.directory, 'start.lock'),
      stale: 5_000,
      retries: { retries: 1_200, factor: 1, minTimeout: 100 },
    });
    try {
      await work();
    } finally {
      await unlock();
    }
  }
}
