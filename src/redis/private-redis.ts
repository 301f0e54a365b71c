import { Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { messageOf, SetupError } from '../errors';
import { sleep } from '../timers';
import { exclusively, isListening, SOCKET_NAME, socketPathOf, unlinkSocket } from './data-directory';
import { endTimeoutWithSocket, keepRealTime } from './ioredis-patches';
import { findRedisProgram } from './server-version';

const HOLDER_NAME = 'rollcall-holder';
const LOG_NAME = 'redis.log';
// Redis has no setting for the mode of its files, so a shell sets the umask.
const LAUNCH = `umask 077 && exec "$0" "$@" >>${LOG_NAME} 2>&1`;

const CONFIGURATION = {
  port: '0',
  unixsocket: SOCKET_NAME,
  unixsocketperm: '600',
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
  'maxmemory-policy': 'noeviction',
  // A backup by `redis-cli --rdb` would otherwise wait five seconds for further replicas.
  'repl-diskless-sync-delay': '0',
};

/**
 * A hold on the private Redis of a data directory. The first holder starts the server and the last
 * one stops it. A hold is a named connection, so it ends by itself if its process is killed.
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
    keepRealTime(this.holder);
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

/** Starts a durable Redis on a socket in the directory, and waits until it listens. */
async function startServer(directory: string, maxMemoryMb = defaultMemoryMb()): Promise<void> {
  const maxmemory = `${maxMemoryMb}mb`;
  const options = Object.entries({ ...CONFIGURATION, maxmemory }).flatMap(([name, value]) => [
    `--${name}`,
    value,
  ]);
  const server = spawn('/bin/sh', ['-c', LAUNCH, findRedisProgram(), ...options], {
    cwd: directory,
    // So that Ctrl-C reaches Rollcall alone, which first finishes its requests.
    detached: true,
    stdio: 'ignore',
  });
  await once(server, 'spawn');
  server.unref();

  while (!(await isListening(directory))) {
    if (server.exitCode !== null || server.signalCode !== null) throw failedStart(directory);
    await sleep(10);
  }
}

/** Three quarters of the machine's or the container's memory, which leaves room for Rollcall and for a fork. */
function defaultMemoryMb(): number {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.floor((0.75 * bytes) / 2 ** 20);
}

function failedStart(directory: string): SetupError {
  const log = join(directory, LOG_NAME);
  const lastLines = readFileSync(log, { encoding: 'utf8', flag: 'a+' }).trim().split('\n').slice(-3);
  return new SetupError(`The private Redis in DATA_DIR did not start. From ${log}:\n${lastLines.join('\n')}`);
}
