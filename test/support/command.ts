import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Api } from './api';
import { eventually } from './eventually';

const MAIN = join(__dirname, '../../dist/main.js');

const running = new Set();

afterEach(() => Promise.all([...running].map((command) => command.stop())));

/** The built `rollcall` command as a process of its own. It is stopped after the test. */
export class Command {
  stdout = '';
  stderr = '';
  process;
  /** Resolves to `{ code, stdout, stderr }`. */
  ended;

  constructor(args, variables, { input, cwd = tmpdir(), main = MAIN } = {}) {
    const env = { PATH: process.env.PATH, PORT: '0', ...variables };
    this.process = spawn(process.execPath, [main, ...args], { env, cwd });
    this.process.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.process.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.process.stdin.on('error', () => undefined).end(input);
    running.add(this);
    this.ended = once(this.process, 'close').then(([code]) => {
      running.delete(this);
      return { code, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits until it serves, and its first run has ended, which would otherwise race the test. */
  async api(key?) {
    const api = await this.listening(key);
    await api.get('/v1/rollups');
    return api;
  }

  async listening(key?) {
    const url = await eventually(() => {
      const [, found] = /Swagger UI +(\S+)\/docs/.exec(this.stdout) ?? [];
      if (!found && running.has(this)) throw new Error(`Not serving: ${this.stdout}${this.stderr}`);
      return found;
    }, 50_000);
    if (!url) throw new Error(`It ended: ${this.stdout}${this.stderr}`);
    return new Api(url, key);
  }

  stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    return this.ended;
  }
}

export const runCommand = (args, variables, options?) => new Command(args, variables, options).ended;
