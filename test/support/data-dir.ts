import { Redis } from 'ioredis';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { eventually } from './eventually';
import { temporaryDirectory } from './redis';

const made = [];

// After all, because a command that still runs would start its Redis again.
afterAll(() => Promise.all(made.map((data) => data.remove())));

/** A DATA_DIR that does not exist yet, inside a temporary `parent`. */
export class DataDir {
  parent = temporaryDirectory();
  path;
  /** A test whose path is too long for a socket sets this to the link that the command prints. */
  socket;

  constructor(name = 'data') {
    this.path = join(this.parent, name);
    this.socket = join(this.path, 'redis.sock');
    made.push(this);
  }

  get settings() {
    return { DATA_DIR: this.path };
  }

  hasRedis() {
    const socket = connect(this.socket);
    // EAGAIN comes from a server that is alive but too busy to accept.
    return once(socket, 'connect')
      .then(
        () => true,
        ({ code }) => code === 'EAGAIN',
      )
      .finally(() => socket.destroy());
  }

  async call(...command) {
    const client = new Redis({ path: this.socket, retryStrategy: null });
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
