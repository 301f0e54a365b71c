import { Logger } from '@nestjs/common';
import type { Redis } from 'ioredis';
import { messageOf } from '../errors';
import { chunksOf } from '../lists';
import { clearTimeout, performance, setTimeout } from '../timers';
import { parseInfo, type RedisConnection, type ServerInfo } from './connection';
import { type Reply, Resp3Socket } from './resp3-socket';
import { evalArguments, loadScripts } from './script';
import { hasPeer } from './twin-socket';
import lua from './key-tracker.lua';

const SCRIPTS = loadScripts<{ leastTtl: number }>(lua);

const KEYS_PER_SCRIPT = 1_000;

/** A caller that waits longer than this is better off reading the keys. */
const PATIENCE_MS = 500;
const RETRY_AFTER_MS = 5_000;

/** Enough for any server, as `roundTripsFor` explains. */
const MOST_ROUND_TRIPS = 3;

interface Subscriber {
  /** No prefix may begin with another. */
  readonly prefixes: readonly string[];
  /** A key that hardly ever changes. Redis reports no SWAPDB, but marks a client that WATCHes an existing key. */
  readonly steadyKey: string;
  /** A key was written, deleted, evicted or has expired. */
  onChange(key: string): void;
  /** Any key may have changed. */
  onReset(): void;
}

/** Tells a subscriber which keys change on any master. It connects when it is first asked to catch up. */
export class KeyTracker {
  private readonly logger = new Logger('Redis');
  private readonly channels = new Map<Redis, TrackingChannel>();
  private interruptions?: number;
  private retryAt = 0;
  private hasWarned = false;

  constructor(
    private readonly redis: RedisConnection,
    private readonly subscriber: Subscriber,
  ) {}

  /** Whether the subscriber has now heard of every write that was acknowledged before the call. Never rejects. */
  catchUp(): Promise<boolean> {
    return new Promise((resolve) => {
      const patience = setTimeout(resolve, PATIENCE_MS, false);
      void this.catchUpWithMasters()
        .then(resolve, () => resolve(false))
        .finally(() => clearTimeout(patience));
    });
  }

  /**
   * Until when, by `performance.now()`, a change of these keys is sure to be reported: Redis reports an expiry only
   * when it comes across the key. Undefined if they may lie on a server that is not tracked, as while their
   * Cluster slot moves. The keys must share a slot, and the first must be the same for all calls about that slot.
   */
  async reliableUntil(keys: readonly string[]): Promise<number | undefined> {
    const master = this.redis.masterOf(keys[0]!);
    const channel = master && this.channels.get(master);
    if (!channel) return undefined;
    // Before the script shows that the slot is there, so that no move can fall between the two.
    if (this.redis.isCluster) channel.watchSlotOf(keys[0]!);
    let until = Infinity;
    for (const chunk of chunksOf(keys, KEYS_PER_SCRIPT)) {
      const asked = performance.now();
      // The master's own client follows no redirection.
      const reply = this.redis.run(() =>
        master.call('eval', [SCRIPTS.leastTtl.source, ...evalArguments({ watched: chunk }, {})]),
      );
      const ttl = await reply.catch(() => undefined);
      if (typeof ttl !== 'number') return undefined;
      if (ttl >= 0) until = Math.min(until, asked + ttl - 1);
    }
    return until;
  }

  close(): void {
    this.retryAt = Infinity;
    this.closeChannels();
  }

  private async catchUpWithMasters(): Promise<boolean> {
    if (this.interruptions !== this.redis.interruptions) this.closeChannels();
    this.interruptions = this.redis.interruptions;
    // A channel that turns out to be lost is opened again at once.
    const outcomes = this.redis.masters().map(async (master) => {
      return (await this.catchUpWith(master)) || this.catchUpWith(master);
    });
    return (await Promise.all(outcomes)).every(Boolean);
  }

  private async catchUpWith(master: Redis): Promise<boolean> {
    const known = this.channels.get(master);
    const channel = known?.isOpen ? known : this.open(master);
    await channel?.opened;
    return channel?.catchUp() ?? false;
  }

  private open(master: Redis): TrackingChannel | undefined {
    if (performance.now() < this.retryAt || !hasPeer(master)) return undefined;
    const channel = new TrackingChannel(this.redis, master, this.subscriber);
    this.channels.set(master, channel);
    channel.opened.then(
      () => (this.hasWarned = false),
      (error: unknown) => this.noteRefusal(error),
    );
    return channel;
  }

  private noteRefusal(error: unknown): void {
    // An outage is logged by the link, and tracking should resume as soon as it ends.
    if (this.retryAt === Infinity || this.interruptions !== this.redis.interruptions) return;
    this.retryAt = performance.now() + RETRY_AFTER_MS;
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.logger.warn(
      `No answers are kept, since Redis does not report changed keys (${messageOf(error).trim()}). ` +
        'Allow CLIENT TRACKING, CLIENT INFO and WATCH, or set CACHE_MB=0',
    );
  }

  private closeChannels(): void {
    for (const channel of this.channels.values()) channel.close();
    this.channels.clear();
  }
}

/** Has one master report each change of a key, whoever made it. */
class TrackingChannel {
  /** Resolves once changes are reported, and rejects if the server refuses. */
  readonly opened: Promise<void>;
  private readonly socket: Resp3Socket;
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
    this.socket = new Resp3Socket(master, (push) => this.report(push));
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
