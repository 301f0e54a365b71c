// The processes that a scenario runs: a Redis of its own, and Rollcall as users start it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import which from 'which';
import { ensureServer } from '../../scripts/servers.mjs';
import { Api } from './api.mjs';

const THIS_BUILD = fileURLToPath(new URL('../..', import.meta.url));
const PEAK_MEMORY_HOOK = new URL('peak-memory.mjs', import.meta.url).href;
export const REDIS_SERVER = process.env.BENCH_SERVER
  ? ensureServer(process.env.BENCH_SERVER)
  : (which.sync('redis-server', { nothrow: true }) ?? which.sync('valkey-server'));

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  server.close();
  return port;
}

/** Runs `play` on a stage of its own, and clears the stage afterwards. */
export async function onStage(play) {
  const stage = new Stage();
  try {
    await stage.startRedis();
    return await play(stage);
  } finally {
    await stage.clear();
  }
}

class Stage {
  directory = mkdtempSync(join(tmpdir(), 'rollcall-bench-'));
  #processes = [];

  async startRedis() {
    const port = await freePort();
    // No snapshot or rewrite may start by itself, and take a core from whatever is being timed.
    const settings = { port, bind: '127.0.0.1', save: '', 'auto-aof-rewrite-percentage': 0 };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    this.#spawn(REDIS_SERVER, args, { stdio: 'ignore' });
    this.redisUrl = `redis://127.0.0.1:${port}`;
    this.redis = new Redis(this.redisUrl).on('error', () => {});
    await this.redis.ping();
  }

  /** Turns the append-only file on, with `always` or `everysec`. */
  async persist(appendfsync) {
    await this.redis.config('SET', 'appendonly', 'yes', 'appendfsync', appendfsync);
    while (/aof_rewrite_(in_progress|scheduled):1/.test(await this.redis.info('persistence')))
      await sleep(50);
  }

  /** Starts a `rollcall` command. `finished` gives its peak resident memory in bytes. */
  command(args, settings = {}, build = THIS_BUILD) {
    const report = join(this.directory, `peak-${this.#processes.length}`);
    // A kept answer is timed only where a scenario asks for it.
    const usual = { REDIS_URL: this.redisUrl, LOG_LEVEL: 'error', CACHE_MB: 0 };
    const env = { ...usual, PEAK_MEMORY_FILE: report, ...settings };
    const child = this.#spawn(
      process.execPath,
      ['--import', PEAK_MEMORY_HOOK, resolve(build, 'dist/main.js'), ...args],
      {
        env,
        stdio: ['ignore', 'ignore', 'inherit'],
      },
    );
    const finished = async () => {
      const [code] = await child.closed;
      if (code !== 0) throw new Error(`rollcall ${args.join(' ')} ended with ${code}`);
      return Number(readFileSync(report, 'utf8'));
    };
    return { child, finished };
  }

  /** Starts the service of a built checkout. `stop` gives its peak resident memory in bytes. */
  async serve(settings = {}, build = THIS_BUILD) {
    const port = await freePort();
    const { child, finished } = this.command(['serve'], { PORT: port, ...settings }, build);
    const api = new Api(`http://127.0.0.1:${port}`);
    while (!(await api.get('/health/ready').catch(() => false))) {
      if (child.exitCode !== null) throw new Error('Rollcall did not start');
      await sleep(50);
    }
    const stop = async () => {
      await api.close();
      child.kill();
      return finished();
    };
    return { api, stop };
  }

  async clear() {
    this.redis?.disconnect();
    for (const child of this.#processes) child.kill('SIGKILL');
    await Promise.all(this.#processes.map(({ closed }) => closed));
    rmSync(this.directory, { recursive: true });
  }

  #spawn(program, args, options) {
    const child = spawn(program, args, { cwd: this.directory, ...options });
    child.closed = once(child, 'close');
    this.#processes.push(child);
    return child;
  }
}
