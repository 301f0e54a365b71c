import { Redis } from 'ioredis';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isListening } from '../../src/redis/data-directory';
import { socketPathOf } from '../../src/redis/data-directory';
import { eventually } from './eventually';
import { temporaryDirectory } from './redis';

const made = [];

// After all, because a command that still runs would start its Redis again.
afterAll(() => Promise.all(made.map((data) => data.remove())));

/** A DATA_DIR that does not exist yet, inside a temporary `parent`. */
export class DataDir {
  parent = temporaryDirectory();
  path;

  constructor(name = 'data') {
    this.path = join(this.parent, name);
    made.push(this);
  }

  get settings() {
    return { DATA_DIR: this.path };
  }

  hasRedis() {
    return isListening(this.path);
  }

  async call(...command) {
    const client = new Redis({ path: socketPathOf(this.path), retryStrategy: null });
    client.on('error', () => undefined);
    return client.call(...command).finally(() => client.disconnect());
  }

  async redisPid() {
    return Number(/process_id:(\d+)/.exec(await this.call('INFO', 'server'))[1]);
  }

  async killRedis() {
    const pid = await this.redisPid();
    process.kill(pid, 'SIGKILL');
    await eventually(async () => expect(await this.redisPid().catch(() => 'gone')).not.toBe(pid));
  }

  async remove() {
    if (await this.hasRedis()) await this.killRedis();
    rmSync(this.parent, { recursive: true, force: true });
  }
}
