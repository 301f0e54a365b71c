import { Logger } from '@nestjs/common';
import type { Settings } from '../config/settings';
import { messageOf, SetupError, UnavailableError } from '../errors';
import { PrivateRedis } from '../redis/private-redis';
import { clearTimeout, isNextTickFake, lacksRealTimers, setTimeout, sleep } from '../timers';
import { CoreContext } from './core-context';
import { inOptionNames } from './option-reader';

/** Long enough for Redis to refuse a wrong option, and far shorter than the core waits for an absent Redis. */
const START_WAIT_MS = 3_000;
const CALL_WAIT_MS = 2_000;
const LEAST_ATTEMPT_MS = 2_000;

/** Opens the core, however long Redis is away, and closes it. An open core reconnects by itself. */
export class CoreStarter {
  private readonly logger = new Logger('Rollcall');
  private readonly closing = new AbortController();
  private core?: CoreContext;
  private privateRedis?: PrivateRedis;
  private attempt?: Promise<unknown>;
  private started?: Promise<void>;
  private obstacle = 'Redis has not answered yet';

  constructor(private readonly settings: Settings) {}

  /** Rejects if the options do not suit this Redis or its data. If Redis is slow or away, it goes on without. */
  start(): Promise<void> {
    return (this.started ??= this.startOnce().catch(async (error: unknown) => {
      await this.privateRedis?.release();
      this.privateRedis = undefined;
      throw error;
    }));
  }

  /** The open core. A call that comes before the host's start begins it. */
  async get(): Promise<CoreContext> {
    if (this.closing.signal.aborted) throw new UnavailableError('The application has shut down');
    if (!this.core) await this.start().then(() => within(CALL_WAIT_MS, this.attempt));
    if (this.core) return this.core;
    throw new UnavailableError(`Rollcall has not started: ${this.obstacle}`);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.started?.catch(() => undefined);
    await this.core?.close();
    await this.privateRedis?.release();
    this.core = this.privateRedis = undefined;
  }

  private async startOnce(): Promise<void> {
    const { redis } = this.settings;
    checkTimers(redis.kind);
    if (redis.kind === 'private') {
      this.privateRedis = await PrivateRedis.hold(redis.directory, redis.maxMemoryMb);
      this.logger.log(`No Redis is named, so the data is in ${redis.directory}`);
    }
    const first = this.open();
    await within(START_WAIT_MS, first).catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
    });
    if (this.core) return;
    this.logger.warn('Not ready yet. The application starts anyway, and tracked visits wait');
    void this.keepTrying(first);
  }

  private async keepTrying(first: Promise<void>): Promise<void> {
    const { signal } = this.closing;
    for (let attempt = first; ; attempt = this.open()) {
      const pause = sleep(LEAST_ATTEMPT_MS, undefined, { signal }).catch(() => undefined);
      await attempt.catch((error: unknown) => this.noteObstacle(inOptionNames(messageOf(error))));
      if (this.core) break;
      await pause;
      if (signal.aborted) return;
    }
    this.logger.log('Ready');
  }

  private open(): Promise<void> {
    const opened = CoreContext.open(this.settings, { giveUp: this.closing.signal }).then(async (core) => {
      if (this.closing.signal.aborted) await core.close();
      else this.core = core;
    });
    this.attempt = opened.catch(() => undefined);
    return opened;
  }

  private noteObstacle(obstacle: string): void {
    if (obstacle !== this.obstacle && !this.closing.signal.aborted) this.logger.error(obstacle);
    this.obstacle = obstacle;
  }
}

/** Refuses the fake timers under which the core would wait for ever. */
export function checkTimers(kind: Settings['redis']['kind']): void {
  if (lacksRealTimers()) {
    throw new SetupError(
      "The timers were faked too early; import 'nestjs-rollcall' before the test's setup fakes them",
    );
  }
  if (isNextTickFake() && (kind === 'cluster' || kind === 'sentinel')) {
    throw new SetupError(
      "A Cluster or Sentinels cannot be reached while nextTick is faked; give the fake timers doNotFake: ['nextTick']",
    );
  }
}

/** Waits for some work, but no longer than this. The work goes on. */
async function within(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  } finally {
    clearTimeout(timer);
  }
}
