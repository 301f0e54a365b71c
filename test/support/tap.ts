import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { commandReader } from './command-reader';

const open = new Set();
/** Far less than the service waits for a reply. */
const SLOW_PACKET_MS = 400;

afterEach(() => [...open].forEach((tap) => tap.close()));

/** Matches a script that is given, in any order, a key that starts with each of these. */
export function scriptNaming(...keys) {
  const lookaheads = keys.map((key) => `(?=.* ${key.replace(/[^\w:-]/g, '\\$&')})`);
  return new RegExp(`^evalsha${lookaheads.join('')}`, 's');
}

/**
 * Stands between a service and its Redis, and can hold a command back. A fault can then strike at
 * a chosen step of the service's work. A pattern is matched against a command's words, joined by
 * spaces, and should name only Redis's commands and documented keys, in no order. It is closed
 * after the test.
 */
export class Tap {
  private readonly server;
  private trap;
  private slowed;

  constructor(redis) {
    this.server = createServer({ noDelay: true }, (service) => {
      const upstream = connect({ host: '127.0.0.1', port: redis.port, noDelay: true });
      for (const [socket, other] of [
        [service, upstream],
        [upstream, service],
      ]) {
        socket.on('error', () => undefined).on('close', () => other.destroy());
      }
      upstream.pipe(service);
      const commandsIn = commandReader();
      service.on('data', (bytes) => this.forward(bytes, commandsIn(bytes), service, upstream));
    });
  }

  static async before(redis) {
    const tap = new Tap(redis);
    await once(tap.server.listen(0, '127.0.0.1'), 'listening');
    open.add(tap);
    return tap;
  }

  get url() {
    return `redis://127.0.0.1:${this.server.address().port}`;
  }

  /** Resolves when the `nth` packet with a matching command is held back, to a function that lets it through. */
  hold(pattern, nth = 1) {
    return new Promise((spring) => (this.trap = { pattern, left: nth, spring }));
  }

  /** Delays each packet with a matching command, until the function that it returns is called. */
  slowDown(pattern) {
    this.slowed = pattern;
    return () => (this.slowed = undefined);
  }

  disarm() {
    this.trap = undefined;
  }

  /** Begins some work, causes a fault just before the `nth` matching packet, and gives the work's result. */
  async strike({ before, nth, work, fault }) {
    const held = this.hold(before, nth);
    const result = work();
    const release = await Promise.race([held, result.then(() => undefined)]);
    if (!release) throw new Error(`The work ended before packet ${nth ?? 1} that matches ${before}`);
    await fault();
    release();
    return result;
  }

  /** Does `other` before the `nth` packet of some work; or, giving false, after work that has fewer. */
  async interleave({ nth, work, other }) {
    const held = this.hold(/./, nth);
    const result = work();
    const release = await Promise.race([held, result.then(() => undefined)]);
    this.disarm();
    await other();
    release?.();
    await result;
    return release !== undefined;
  }

  close() {
    open.delete(this);
    this.server.close();
  }

  private forward(bytes, commands, service, upstream) {
    const { trap } = this;
    const matches = (pattern) => pattern && commands.some((words) => pattern.test(words.join(' ')));
    const isTrapped = matches(trap?.pattern) && --trap.left <= 0;
    if (!isTrapped && !matches(this.slowed)) return upstream.write(bytes);
    service.pause();
    const release = () => {
      upstream.write(bytes);
      service.resume();
    };
    if (!isTrapped) return setTimeout(release, SLOW_PACKET_MS);
    this.disarm();
    trap.spring(release);
  }
}
