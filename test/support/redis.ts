import { Redis } from 'ioredis';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findRedisProgram } from '../../src/redis/private-server';
import { eventually } from './eventually';

export const temporaryDirectory = () => mkdtempSync(join(tmpdir(), 'rollcall-test-'));

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A real Redis on loopback. `options` are lines of its configuration, such as `{ appendonly: 'yes' }`. */
export class TestRedis {
  directory = temporaryDirectory();
  process;
  client;

  constructor(
    readonly port,
    private readonly options,
  ) {}

  static async start(options = {}) {
    const redis = new TestRedis(await freePort(), options);
    await redis.launch();
    redis.client = new Redis({ host: '127.0.0.1', port: redis.port, password: options.requirepass });
    redis.client.on('error', () => undefined);
    return redis;
  }

  get url() {
    return `redis://127.0.0.1:${this.port}`;
  }

  /** Starts the server, or starts it again after `kill`, on the same port and directory. */
  async launch() {
    const options = { port: this.port, bind: '127.0.0.1', save: '', ...this.options };
    const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
    this.process = spawn(findRedisProgram(), args, { cwd: this.directory, stdio: 'ignore' });
    await eventually(async () => {
      const socket = connect(this.port, '127.0.0.1');
      await once(socket, 'connect').finally(() => socket.destroy());
    });
  }

  async kill(signal = 'SIGKILL') {
    if (this.process.kill(signal)) await once(this.process, 'exit');
  }

  async stop() {
    this.client.disconnect();
    await this.kill();
    rmSync(this.directory, { recursive: true, force: true });
  }

  /** Every key with its contents, to show that nothing was written. */
  async snapshot() {
    const keys = (await this.client.keys('*')).filter((key) => !key.includes('rollcall:rollup-lock'));
    return new Map(await Promise.all(keys.map(async (key) => [key, await this.client.dumpBuffer(key)])));
  }
}
