import { Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors';
import { exclusively } from './data-directory';
import { endTimeoutWithSocket } from './links/link';
import { failedStart, isListening, startServer } from './private/private-server';
import { socketPathOf, unlinkSocket } from './private/private-socket';

const HOLDER_NAME = 'rollcall-holder';

/**
 * A hold on the private Redis of a data directory. The first holder starts the server and the last
 * one stops it. A hold is a named connection, so that of a killed process ends by itself.
 */
export class PrivateRedis {
  private readonly logger = new Logger('Redis');
  private readonly holder: Redis;
  private isHeld = false;
  private restart?: Promise<void>;

  private constructor(
    private readonly directory: string,
    private readonly maxMemoryMb?: number,
  ) {
    this.holder = new Redis({
      path: socketPathOf(directory),
      connectionName: HOLDER_NAME,
      lazyConnect: true,
      // A timeout for each command would outlive a Redis that dies while it loads, and keep the process alive.
      socketTimeout: 10_000,
      // ioredis would keep the process alive this long after a SHUTDOWN.
      disconnectTimeout: 0,
      maxRetriesPerRequest: 0,
      maxLoadingRetryTime: 100,
      retryStrategy: () => 100,
    });
    endTimeoutWithSocket(this.holder);
    this.holder.on('error', () => this.restartIfDead());
  }

  static async hold(directory: string, maxMemoryMb?: number): Promise<PrivateRedis> {
    const redis = new PrivateRedis(directory, maxMemoryMb);
    await exclusively(directory, async () => {
      if (!(await isListening(directory))) await startServer(directory, maxMemoryMb);
      // This waits for as long as Redis takes to load its data.
      await redis.holder.connect().catch(() => {
        redis.holder.disconnect();
        throw failedStart(directory);
      });
      // The server may have been running already, with another limit.
      if (maxMemoryMb !== undefined) await redis.holder.config('SET', 'maxmemory', `${maxMemoryMb}mb`);
    });
    redis.isHeld = true;
    return redis;
  }

  async release(): Promise<void> {
    this.isHeld = false;
    await this.restart;
    await exclusively(this.directory, async () => {
      try {
        if (this.holder.status === 'ready' || (await isListening(this.directory)))
          await this.stopUnlessHeld();
      } catch (error) {
        this.logger.warn(`Could not stop the private Redis: ${messageOf(error)}`);
      } finally {
        this.holder.disconnect();
      }
    });
  }

  private async stopUnlessHeld(): Promise<void> {
    await this.holder.client('SETNAME', '');
    if (String(await this.holder.client('LIST')).includes(` name=${HOLDER_NAME} `)) return;
    // Redis answers a successful SHUTDOWN by closing the connection.
    await this.holder.shutdown().catch(() => undefined);
    unlinkSocket(this.directory);
  }

  private restartIfDead(): void {
    if (!this.isHeld) return;
    this.restart ??= exclusively(this.directory, async () => {
      if (await isListening(this.directory)) return;
      this.logger.warn('The private Redis has stopped; starting it again');
      await startServer(this.directory, this.maxMemoryMb);
    })
      .catch(async (error: unknown) => {
        this.logger.error(messageOf(error));
        await sleep(1_000);
      })
      .finally(() => (this.restart = undefined));
  }
}
