import { Redis } from 'ioredis';
import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import which from 'which';
import { eventually } from './eventually';
import './parser-timer';

export const temporaryDirectory = () => mkdtempSync(join(tmpdir(), 'rollcall-test-'));

let program;

/** The server under test: the first Redis, or else Valkey, of version 7 or later on the PATH. */
export function redisProgram() {
  const isNewEnough = (path) =>
    / v=(\d+)/.exec(execFileSync(path, ['--version'], { encoding: 'utf8' }))?.[1] >= 7;
  program ??= ['redis-server', 'valkey-server']
    .flatMap((name) => which.sync(name, { all: true, nothrow: true }) ?? [])
    .find(isNewEnough);
  if (!program) throw new Error('No redis-server or valkey-server of version 7 or later is on the PATH');
  return resolve(program);
}

const givenPorts = new Set();

/** Below the ports that the system hands out, one of which any connection could take before a server binds it. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_768);
    if (givenPorts.has(port)) continue;
    givenPorts.add(port);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    return port;
  }
}

/**
 * A real Redis on loopback. `options` are lines of its configuration, such as `{ appendonly: 'yes' }`.
 * With a `certificate` it speaks TLS alone.
 */
export class TestRedis {
  directory = temporaryDirectory();
  process;
  client;

  constructor(
    readonly port,
    private readonly options,
    private readonly certificate?,
  ) {}

  static async start(options = {}, certificate?) {
    const redis = new TestRedis(await freePort(), options, certificate);
    await redis.launch();
    redis.client = new Redis({
      host: '127.0.0.1',
      port: redis.port,
      password: options.requirepass,
      tls: certificate && { ca: readFileSync(certificate.file), servername: 'localhost' },
      retryStrategy: () => 20,
      maxRetriesPerRequest: null,
      disconnectTimeout: 0,
    });
    redis.client.on('error', () => undefined);
    return redis;
  }

  /** Without the password. */
  get url() {
    return `${this.certificate ? 'rediss' : 'redis'}://127.0.0.1:${this.port}`;
  }

  /** Starts the server, or starts it again after `kill`, on the same port and directory. */
  async launch() {
    const { sentinel, ...options } = { bind: '127.0.0.1', ...this.listening(), ...this.options };
    const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, ...[value].flat()]);
    // A Sentinel keeps its state in this file.
    const file = join(this.directory, 'redis.conf');
    appendFileSync(file, sentinel ? '' : 'save ""\n');
    this.process = spawn(redisProgram(), [file, ...args, ...(sentinel ? ['--sentinel'] : [])], {
      cwd: this.directory,
      stdio: 'ignore',
    });
    await eventually(async () => {
      const socket = connect(this.port, '127.0.0.1');
      await once(socket, 'connect').finally(() => socket.destroy());
    });
  }

  /** One field of INFO. */
  async info(field) {
    return new RegExp(`^${field}:(.*)$`, 'm').exec(await this.client.info('everything'))?.[1];
  }

  async kill(signal = 'SIGKILL') {
    if (this.process.kill(signal)) await once(this.process, 'exit');
  }

  /** Crashes the server, and waits until it has read its data again. */
  async restart() {
    await this.kill();
    await this.launch();
    await eventually(() => this.client.dbsize());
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

  private listening() {
    if (!this.certificate) return { port: this.port };
    const { file, keyFile } = this.certificate;
    return {
      port: 0,
      'tls-port': this.port,
      'tls-cert-file': file,
      'tls-key-file': keyFile,
      'tls-ca-cert-file': file,
      'tls-auth-clients': 'no',
      'tls-replication': 'yes',
      'tls-cluster': 'yes',
    };
  }
}

/** Options for a server that has a replica, or is one. */
export const replicationOptions = (password?) => ({
  'repl-diskless-sync-delay': 0,
  ...(password && { requirepass: password, masterauth: password }),
});

/** Waits until a replica has all that its master has now. */
export async function caughtUp(replica, master) {
  const offset = Number(await master.info('master_repl_offset'));
  await eventually(async () => {
    expect(await replica.info('master_link_status')).toBe('up');
    expect(Number(await replica.info('slave_repl_offset'))).toBeGreaterThanOrEqual(offset);
  });
}
