import { Logger } from '@nestjs/common';
import type { Redis } from 'ioredis';
import { messageOf } from '../errors';
import { chunksOf } from '../lists';
import type { RedisConnection } from './connection';
import { loadScript } from './script';
import { type Subscriber, TrackingChannel } from './tracking/tracking.channel';
import { hasPeer } from './twin-socket';

const LEAST_TTL = loadScript<number>(__dirname, 'least-ttl');
const KEYS_PER_SCRIPT = 1_000;

/** A caller that waits longer than this is better off reading the keys. */
const PATIENCE_MS = 500;
const RETRY_AFTER_MS = 5_000;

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
      const reply = this.redis.run(() => master.eval(LEAST_TTL.source, chunk.length, ...chunk));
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
