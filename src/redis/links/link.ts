import { Logger } from '@nestjs/common';
import type { Redis } from 'ioredis';

/** Keeps a client connected to its masters, and notices when that fails. */
export abstract class Link {
  /** Rises whenever a master is lost or replaced, and so may have lost its latest writes. */
  interruptions = 0;
  /** Why Redis turns new connections away, such as a changed password, until the link is whole again. */
  refusal?: Error;
  private readonly logger = new Logger('Redis');
  private state: 'starting' | 'whole' | 'broken' | 'closed' = 'starting';

  /** Every master; undefined while one of them is out of reach. */
  abstract masters(): Redis[] | undefined;

  /** The master that is believed to hold a key, if it is within reach. */
  abstract masterOf(key: string): Redis | undefined;

  protected abstract disconnect(): void;

  /** Closes without QUIT, which a frozen Redis would not answer. */
  close(): void {
    this.state = 'closed';
    this.disconnect();
  }

  protected get isClosed(): boolean {
    return this.state === 'closed';
  }

  protected noteError(error: Error): void {
    if (/^(WRONGPASS|NOAUTH|ERR max number of clients)/.test(error.message)) this.refusal = error;
    else if ('syscall' in error && error.syscall === 'connect') this.refusal = undefined;
  }

  protected noteLoss(): void {
    this.interruptions++;
    if (this.state !== 'whole') return;
    this.state = 'broken';
    this.logger.warn('Lost the connection; requests get 503 until it is back');
  }

  protected noteProgress(): void {
    if (this.isClosed || !this.masters()) return;
    if (this.state === 'broken') this.logger.log('Connected again');
    this.state = 'whole';
    this.refusal = undefined;
  }
}

/** ioredis lets a closed socket's `socketTimeout` run on, and then destroys the healthy socket that followed. */
export function endTimeoutWithSocket(node: Redis): void {
  const internals = node as unknown as { socketTimeoutTimer?: NodeJS.Timeout };
  node.on('close', () => {
    clearTimeout(internals.socketTimeoutTimer);
    internals.socketTimeoutTimer = undefined;
  });
}
