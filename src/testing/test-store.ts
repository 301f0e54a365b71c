import { Redis } from 'ioredis';
import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Client, clientOver } from '../client';
import type { RedisTarget } from '../config/redis-target';
import { SETTINGS, type Settings } from '../config/settings';
import type { Backend } from '../embed/backend';
import { CoreContext } from '../embed/core-context';
import { checkTimers } from '../embed/core-starter';
import { settingsOf } from '../embed/in-process';
import { localTransport } from '../embed/local-transport';
import { checkOptions } from '../embed/option-reader';
import type { LocalOptions, RollcallOptions } from '../embed/options';
import { SetupError, UnavailableError } from '../errors';
import { connect } from '../redis/connect';
import { masterOptions } from '../redis/redis.module';
import { startTemporaryRedis } from './temporary-redis';
import type { TestClock } from './test-clock';

const UNFIT_OPTIONS = ['url', 'redisCluster', 'redisSentinels', 'redisMaster', 'dataDir', 'maxMemoryMb'];
const CONNECTION_OPTIONS = Object.keys({ ...SETTINGS.redis, ...SETTINGS.privateRedis });

/**
 * An empty store with an application's settings, and a core without a schedule.
 * It opens only when it is first needed, since Nest does not close an application whose start has failed.
 */
export class TestStore implements Backend {
  readonly client: Client;
  readonly recordingClient: Client;
  private readonly settings: Settings;
  private core?: Promise<CoreContext>;
  private redis?: Promise<() => Promise<void>>;
  /** The emptying or closing that is under way. */
  private change: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    options: RollcallOptions,
    testOptions: LocalOptions,
    private readonly clock: TestClock,
  ) {
    this.settings = testSettingsOf(options, testOptions);
    const client = (this.client = clientOver(localTransport(this), options.timeoutMs));
    // The clock may have moved since a visit was tracked, and would refuse it as one from the future.
    const recordBatch: Client['recordBatch'] = async (batch, call) => {
      await this.get();
      return clock.at(Date.parse(String(batch.at)), () => client.recordBatch(batch, call));
    };
    this.recordingClient = { ...client, recordBatch };
  }

  readonly now = (): number => this.clock.now();

  async get(): Promise<CoreContext> {
    await this.change;
    if (this.isClosed) throw new UnavailableError('The application has shut down');
    return (this.core ??= this.open());
  }

  /** The next call opens a new core, so nothing that the last one kept in memory is left either. */
  empty(): Promise<void> {
    const emptied = this.change.then(async () => {
      const core = await this.core?.catch(() => undefined);
      this.core = undefined;
      await core?.close();
      if (core) await this.deleteKeys();
    });
    this.change = emptied.catch(() => undefined);
    return emptied;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.empty().finally(() => this.stopRedis());
  }

  private async open(): Promise<CoreContext> {
    const { redis } = this.settings;
    checkTimers(redis.kind);
    try {
      if (redis.kind === 'private') await (this.redis ??= startTemporaryRedis(redis.directory));
      return await CoreContext.open(this.settings, { clock: this.clock, isScheduled: false });
    } catch (error) {
      // A test that has failed may not close its application.
      await this.stopRedis();
      throw error;
    }
  }

  private async stopRedis(): Promise<void> {
    const stop = await this.redis?.catch(() => undefined);
    this.redis = undefined;
    await stop?.();
  }

  private async deleteKeys(): Promise<void> {
    const { redis: target, keyPrefix } = this.settings;
    const redis = await connect(
      new Redis(masterOptions(target as RedisTarget & { kind: 'single' | 'private' })),
      target,
    );
    try {
      for await (const keys of redis.scan(`${keyPrefix}*`)) {
        if (keys.length > 0) await redis.run((client) => client.unlink(keys));
      }
    } finally {
      redis.close();
    }
  }
}

/** The application's settings, but for where its data is. */
function testSettingsOf(options: RollcallOptions, testOptions: LocalOptions): Settings {
  checkOptions(testOptions);
  const misfit = UNFIT_OPTIONS.find((name) => name in testOptions);
  if (misfit) throw new SetupError(`withTestRollcall takes no ${misfit}: give it redisUrl, or no Redis`);
  const entries = [
    ...Object.entries(options).filter(([name]) => !CONNECTION_OPTIONS.includes(name)),
    ...Object.entries(testOptions),
  ];
  const given: LocalOptions = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  const name = `rollcall-test-${randomBytes(8).toString('hex')}`;
  return settingsOf({
    layout: options.redisCluster ? 'sharded' : undefined,
    ...given,
    dataDir: join(tmpdir(), name),
    keyPrefix: `${name}:${given.keyPrefix ?? ''}`,
  });
}
