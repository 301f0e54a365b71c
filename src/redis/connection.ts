import type { OnApplicationShutdown } from '@nestjs/common';
import { Cluster, type Redis } from 'ioredis';
import type { Writable } from 'node:stream';
import { messageOf } from '../errors';
import { clearTimeout, nextTick, nextTurn, performance, setTimeout } from '../timers';
import { type Link, linkTo } from './links';
import { redisUnavailable, translateRedisError, WritesRefusedError } from './redis-errors';
import { type Argument, evalArguments, type Script, type ScriptArgs, type ScriptKeys } from './script';

export type RedisClient = Redis | Cluster;
type Page = [cursor: string, keys: string[]];

/** Covers a Cluster's redirections too, which ioredis does not time as a whole. */
const COMMAND_DEADLINE_MS = 2_500;
/** SCAN pages are short, since visits wait to be recorded while one is found and parsed. */
const KEYS_PER_SCAN = 500;
const LONG_BATCH_BYTES = 8_192;
/** How long a refusal of writes is taken to last. */
const WRITES_REFUSED_MS = 5_000;

/** The one way to Redis. Every command ends soon, with its reply or one of Rollcall's errors. */
export class RedisConnection implements OnApplicationShutdown {
  readonly isCluster: boolean;
  private readonly link: Link;
  private writesRefusedUntil = 0;

  constructor(private readonly client: RedisClient) {
    this.isCluster = client instanceof Cluster;
    this.link = linkTo(client);
  }

  /** Rises whenever a master is lost or replaced, so that long work can tell that it was interrupted. */
  get interruptions(): number {
    return this.link.interruptions;
  }

  /** A Redis that came back may hold other data, so work that began before cannot be trusted. */
  checkUninterrupted(since: number): void {
    if (this.interruptions !== since) throw redisUnavailable('the connection was lost midway');
  }

  /** False for a while after Redis has refused a write. Questions then do without scratch keys. */
  get takesWrites(): boolean {
    return performance.now() >= this.writesRefusedUntil;
  }

  /** Whether every master is within reach. */
  get isWhole(): boolean {
    return this.link.masters() !== undefined;
  }

  run<Reply>(command: (client: RedisClient) => Promise<Reply>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const masters = this.link.masters() ?? [];
      for (const { stream } of masters) batchWrites(stream);
      const reply = command(this.client);
      for (const { stream } of masters) sendIfLong(stream);
      const deadline = setTimeout(() => reject(redisUnavailable('no reply in time')), COMMAND_DEADLINE_MS);
      void reply
        .then(resolve, (error: unknown) => reject(this.explain(error as Error)))
        .finally(() => clearTimeout(deadline));
    });
  }

  script<Reply>(script: Script<Reply>, keys: ScriptKeys, args: ScriptArgs = {}): Promise<Reply> {
    return this.evaluate('call', script, evalArguments(keys, args));
  }

  /** As `script`, but strings in the reply stay bytes. */
  binaryScript<Reply>(script: Script<Reply>, keys: ScriptKeys, args: ScriptArgs): Promise<Reply> {
    return this.evaluate('callBuffer', script, evalArguments(keys, args));
  }

  /** Every master; throws if one of them is out of reach. */
  masters(): Redis[] {
    const masters = this.link.masters();
    if (!masters) throw this.explain(new Error('a master is out of reach'));
    return masters;
  }

  masterOf(key: string): Redis | undefined {
    return this.link.masterOf(key);
  }

  /** Resolves if every master answers. */
  async ping(): Promise<void> {
    await Promise.all(this.masters().map((master) => this.run(() => master.ping())));
  }

  /** The keys that match a pattern, of one type or of all, from every master, in pages. A key may come twice. */
  async *scan(pattern: string, type?: string): AsyncGenerator<string[]> {
    const options = ['MATCH', pattern, 'COUNT', KEYS_PER_SCAN, ...(type ? ['TYPE', type] : [])];
    for (const master of this.masters()) {
      const pageAt = (cursor: string): Promise<Page> => {
        const page = this.run(() => master.call('scan', cursor, ...options)) as Promise<Page>;
        // A page that fails after its reader has left must not count as an unhandled rejection.
        page.catch(() => undefined);
        return page;
      };
      for (let next: Promise<Page> | undefined = pageAt('0'); next;) {
        const [cursor, keys]: Page = await next;
        // The command leaves at the end of this turn, and Redis finds the next page while this one is read.
        next = cursor === '0' ? undefined : pageAt(cursor);
        await nextTurn();
        yield keys;
      }
    }
  }

  close(): void {
    this.link.close();
  }

  onApplicationShutdown(): void {
    this.close();
  }

  private explain(failure: Error): Error {
    const error = translateRedisError(this.link.refusal ?? failure);
    if (error instanceof WritesRefusedError) this.writesRefusedUntil = performance.now() + WRITES_REFUSED_MS;
    return error;
  }

  private evaluate<Reply>(
    call: 'call' | 'callBuffer',
    script: Script<Reply>,
    args: Argument[],
  ): Promise<Reply> {
    return this.run((client) =>
      client[call]('evalsha', [script.sha, ...args]).catch((error: unknown) => {
        if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
        return client[call]('eval', [script.source, ...args]);
      }),
    ) as Promise<Reply>;
  }
}

/** Sends all that is written to a socket in this tick with one system call, which costs more than a short command. */
export function batchWrites(socket: Writable): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  nextTick(() => socket.uncork());
}

/** A long batch leaves at once, so that Redis works on it while this process builds the next command. */
function sendIfLong(socket: Writable): void {
  if (socket.writableLength < LONG_BATCH_BYTES) return;
  socket.uncork();
  socket.cork();
}

/** A server's reply to INFO, by field. */
export type ServerInfo = Partial<Record<string, string>>;

/** Asks every master for some sections of INFO, or for the usual ones if none is named. */
export async function infoOfMasters(redis: RedisConnection, ...sections: string[]): Promise<ServerInfo[]> {
  const replies = await Promise.all(
    redis.masters().map((master) => redis.run(() => master.info(...sections))),
  );
  return replies.map(parseInfo);
}

export function parseInfo(reply: string): ServerInfo {
  return Object.fromEntries(reply.split('\r\n').map((line) => line.split(':', 2) as [string, string]));
}
