import type { Redis } from 'ioredis';
import type { RedisConnection } from '../connection';
import { TrackingSocket } from '../resp3-socket';
import { parseInfo, type ServerInfo } from '../server-info';
import type { Reply } from './reply.parser';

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

const MOST_ROUND_TRIPS = 3;

/**
 * How many round trips, one after the other on an idle connection, bring the report of every write that was
 * acknowledged before the first. A server collects changed keys, and reports them at one point of each turn of its
 * event loop (`beforeSleep`). It starts to read a connection only at the beginning of a turn, so each round trip runs
 * in a later turn than the one before. The last must run after a report that follows the write.
 */
function roundTripsFor({ redis_version = '', valkey_version, io_threads_active }: ServerInfo): number {
  // Valkey's threads, which can start at any time, run commands on both sides of the report, and finish a read in
  // their own time. So the write and the first trip can follow one turn's report, and the second precede the next's.
  // Three always have a whole turn between the first and the last, so they also serve for later versions of Redis.
  if (valkey_version !== undefined || !/^[78]\./.test(redis_version)) return MOST_ROUND_TRIPS;
  // Redis 8's threads acknowledge writes that ran after the turn's report. The first trip then precedes the next
  // report, and the second follows it. Without them, and on Redis 7, each write is reported in its own turn.
  return redis_version.startsWith('8') && io_threads_active !== '0' ? 2 : 1;
}

/** Has one master report each change of a key, whoever made it. */
export class TrackingChannel {
  /** Resolves once changes are reported, and rejects if the server refuses. */
  readonly opened: Promise<void>;
  private readonly socket: TrackingSocket;
  /** Undefined on a Cluster, which has only one database. */
  private readonly watched?: string;
  /** On a Cluster, a key that does not exist in each slot on which the subscriber relies. */
  private readonly slotProbes = new Set<string>();
  private roundTrips = MOST_ROUND_TRIPS;
  private latestCheck: Promise<unknown> = Promise.resolve();
  /** The check that has not begun yet, and so can serve every caller until it does. */
  private nextCheck?: Promise<boolean>;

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

  /** Resolves to true once every write that was acknowledged before the call has been reported. */
  catchUp(): Promise<boolean> {
    // One check at a time, since a command that is sent behind another may be read in the same turn.
    this.latestCheck = this.nextCheck ??= this.latestCheck.then(() => {
      this.nextCheck = undefined;
      return this.check().catch(() => false);
    });
    return this.nextCheck;
  }

  /**
   * From now on, the channel closes as soon as the key's slot has left this master or begun to. Its keys can then
   * be written on a master that is not tracked, and this one reports their loss only when it deletes them.
   */
  watchSlotOf(key: string): void {
    // A slot that is moving still answers for the keys that it has, and redirects for any other.
    this.slotProbes.add(`${key}:absent`);
  }

  close(): void {
    this.socket.close();
  }

  private async check(): Promise<boolean> {
    for (let trip = 1; trip < this.roundTrips; trip++) await this.socket.send(['ping']);
    const [hello, client, exists] = await this.socket.send(
      ['hello', '3'],
      ['client', 'info'],
      ...this.aboutWatched('exists'),
      // A master learns late that another has taken its slot, and holds writes back until then. A script without
      // flags counts as a write, so it waits, where a read would be answered. A redirection closes the socket.
      ...[...this.slotProbes].map((key) => ['eval', 'return', '1', key]),
    );
    // A master that has become a replica hears of writes late.
    const isMaster = Array.isArray(hello) && hello[hello.indexOf('role') + 1] === 'master';
    const isSwapped = typeof client !== 'string' || / flags=\w*d/.test(client);
    if (!isMaster || isSwapped) this.close();
    return isMaster && !isSwapped && exists !== '0';
  }

  private async open(redis: RedisConnection, master: Redis): Promise<void> {
    const { prefixes } = this.subscriber;
    const [[ownReply], mastersReply] = await Promise.all([
      this.socket.send(
        ['info', 'server'],
        ['client', 'tracking', 'on', 'bcast', ...prefixes.flatMap((prefix) => ['prefix', prefix])],
        // Sent here too, so that a user who lacks the right is told so.
        ['client', 'info'],
        ...this.aboutWatched('watch'),
      ),
      redis.run(() => master.info('server')),
    ]);
    const info = parseInfo(ownReply as string);
    // A proxy may lead two connections to different servers.
    if (info.run_id !== parseInfo(mastersReply).run_id)
      throw new Error('a second connection reached another server');
    this.roundTrips = roundTripsFor(info);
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
