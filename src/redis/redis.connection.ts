import { Cluster, type Redis } from 'ioredis';
import { messageOf } from '../errors';
import { redisUnavailable, translateRedisError } from './redis.errors';
import type { Script } from './script';

export type RedisClient = Redis | Cluster;
export type Argument = string | number | Buffer;

/** Covers a Cluster's redirections too, which ioredis does not time as a whole. */
const COMMAND_DEADLINE_MS = 2_500;
const KEYS_PER_SCAN = 2_000;

/** The one way to Redis. Every command ends soon, with its reply or one of Rollcall's errors. */
export class RedisConnection {
  /** Rises whenever the connection is lost, so that long work can tell that it was interrupted. */
  interruptions = 0;

  constructor(private readonly client: RedisClient) {
    client.on('close', () => this.interruptions++);
  }

  run<Reply>(command: (client: RedisClient) => Promise<Reply>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const reply = command(this.client);
      const deadline = setTimeout(() => reject(redisUnavailable('no reply in time')), COMMAND_DEADLINE_MS);
      void reply
        .then(resolve, (error: unknown) => reject(translateRedisError(error as Error)))
        .finally(() => clearTimeout(deadline));
    });
  }

  script<Reply>(
    script: Script<Reply>,
    keys: readonly string[],
    args: readonly Argument[] = [],
  ): Promise<Reply> {
    return this.evaluate('call', script, [keys.length, ...keys, ...args]);
  }

  /** As `script`, but strings in the reply stay bytes. */
  binaryScript<Reply>(
    script: Script<Reply>,
    keys: readonly string[],
    args: readonly Argument[],
  ): Promise<Reply> {
    return this.evaluate('callBuffer', script, [keys.length, ...keys, ...args]);
  }

  masters(): Redis[] {
    return this.client instanceof Cluster ? this.client.nodes('master') : [this.client];
  }

  /** Resolves if every master answers. */
  async ping(): Promise<void> {
    await this.run((client) => Promise.all([client, ...this.masters()].map((node) => node.ping())));
  }

  /** The keys of one type that match a pattern, from every master. A key may come twice. */
  async *scan(pattern: string, type: string): AsyncGenerator<string> {
    for (const master of this.masters()) {
      let cursor = '0';
      do {
        const [next, keys] = await this.run(() =>
          master.scan(cursor, 'MATCH', pattern, 'COUNT', KEYS_PER_SCAN, 'TYPE', type),
        );
        yield* keys;
        cursor = next;
      } while (cursor !== '0');
    }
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
