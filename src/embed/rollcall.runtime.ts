import { Logger, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import {
  type Client,
  clientOver,
  createClient,
  createRecorder,
  guarded,
  type RemovingRecorder,
  throttled,
} from '../client';
import { SetupError } from '../errors';
import { CoreStarter } from './core-starter';
import { localTransport } from './local-transport';
import { checkOptions, inOptionNames, settingsOf } from './option-reader';
import type { RollcallOptions } from './options';
import { removalsOf } from './removals';
import type { Rollcall } from './rollcall';
import { RequestTracker } from './tracking';

/** Builds one `Rollcall` from its options, and starts and stops it with the host. */
export class RollcallRuntime implements OnModuleInit, OnApplicationShutdown {
  readonly rollcall: Rollcall;
  readonly tracker?: RequestTracker;
  private readonly recorder: RemovingRecorder;
  private readonly starter?: CoreStarter;

  static create(options: RollcallOptions): RollcallRuntime {
    try {
      checkOptions(options);
      return new RollcallRuntime(options);
    } catch (error) {
      throw forHost(error);
    }
  }

  private constructor(options: RollcallOptions) {
    const { url, key, timeoutMs, maxQueued } = options;
    let client: Client;
    if (url === undefined) {
      this.starter = new CoreStarter(settingsOf(options));
      client = clientOver(localTransport(this.starter), timeoutMs);
    } else {
      client = createClient({ baseUrl: url, key, timeoutMs });
    }
    const logger = new Logger('Rollcall');
    const report = guarded(options.onError ?? throttled((line) => logger.error(line)));
    this.recorder = createRecorder(client, { maxQueued, onError: report });
    const { track, flush } = this.recorder;
    this.tracker = options.track && new RequestTracker(options.track, track, report);
    this.rollcall = { ...client, ...removalsOf(client, this.recorder, this.tracker), track, flush };
  }

  async onModuleInit(): Promise<void> {
    await this.starter?.start().catch((error: unknown) => {
      throw forHost(error);
    });
  }

  /** The last hook: by now the host has answered its last request. */
  async onApplicationShutdown(): Promise<void> {
    await this.recorder.close();
    await this.starter?.close();
  }
}

/** The host prints the error among its own, so it must say whose it is. */
function forHost(error: unknown): unknown {
  return error instanceof SetupError
    ? new SetupError(`RollcallModule: ${inOptionNames(error.message)}`)
    : error;
}
