import type { Redis } from 'ioredis';
import type { RedisConnection } from '../redis.connection';
import type { Reply } from './reply.parser';
import { TrackingSocket } from './tracking.socket';

export interface Subscriber {
  /** No prefix may begin with another. */
  readonly prefixes: readonly string[];
  /** A key that hardly ever changes. Redis reports no SWAPDB, but marks a client that WATCHes an existing key. */
  readonly steadyKey: string;
  /** A key was written, deleted, evicted or has expired. */
  onChange(key: string): void;
  /** Any key may have changed. */
  onReset(): void;
}

const runIdOf = (info: unknown): string | undefined => /^run_id:(\w+)/m.exec(String(info))?.[1];

/** Has one master report each change of a key, whoever made it. */
export class TrackingChannel {
  /** Resolves once changes are reported, and rejects if the server refuses. */
  readonly opened: Promise<void>;
  private readonly socket: TrackingSocket;
  /** Undefined on a Cluster, which has only one database. */
  private readonly watched?: string;

  constructor(
    redis: RedisConnection,
    master: Redis,
    private readonly subscriber: Subscriber,
  ) {
    this.watched = redis.isCluster ? undefined : subscriber.steadyKey;
    this.socket = new TrackingSocket(master, (push) => this.report(push));
    this.opened = this.open(redis, master).catch((error: unknown) => {
      this.close();
      throw error;
    });
  }

  get isOpen(): boolean {
    return this.socket.isOpen;
  }

  /**
   * Resolves to true once every write that was acknowledged before the call has been reported: Redis queues a
   * report before it acknowledges the write, so these replies come after it.
   */
  async catchUp(): Promise<boolean> {
    const [hello, client, exists] = await this.socket
      .send(['hello', '3'], ['client', 'info'], ...this.aboutWatched('exists'))
      .catch(() => []);
    // A master that has become a replica hears of writes late.
    const isMaster = Array.isArray(hello) && hello[hello.indexOf('role') + 1] === 'master';
    const isSwapped = typeof client !== 'string' || / flags=\w*d/.test(client);
    if (!isMaster || isSwapped) this.close();
    return isMaster && !isSwapped && exists !== '0';
  }

  close(): void {
    this.socket.close();
  }

  private async open(redis: RedisConnection, master: Redis): Promise<void> {
    const { prefixes } = this.subscriber;
    const [[ownInfo], mastersInfo] = await Promise.all([
      this.socket.send(
        ['info', 'server'],
        ['client', 'tracking', 'on', 'bcast', ...prefixes.flatMap((prefix) => ['prefix', prefix])],
        // Sent here too, so that a user who lacks the right is told so.
        ['client', 'info'],
        ...this.aboutWatched('watch'),
      ),
      redis.run(() => master.info('server')),
    ]);
    // A proxy may lead two connections to different servers.
    if (runIdOf(ownInfo) !== runIdOf(mastersInfo))
      throw new Error('a second connection reached another server');
    this.subscriber.onReset();
  }

  private aboutWatched(command: string): string[][] {
    return this.watched === undefined ? [] : [[command, this.watched]];
  }

  private report([kind, keys]: Reply[]): void {
    if (kind !== 'invalidate') return;
    if (!Array.isArray(keys)) return this.subscriber.onReset();
    for (const key of keys) this.subscriber.onChange(key as string);
  }
}
