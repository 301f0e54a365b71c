import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import which from 'which';
import { eventually } from './eventually';
import { freePort, temporaryDirectory } from './redis';

const MANUAL = join(__dirname, '../../docs/deploying.md');
const BUFFERS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

const stops = [];

afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

/**
 * Puts a real nginx, configured as the manual says, in front of a service with `BASE_PATH=/rollcall`.
 * Gives the service's address through it, without a closing slash. It is stopped after the test.
 */
export async function behindNginx({ url }, { upstreamVersion = '1.1' } = {}) {
  const [directory, port] = [temporaryDirectory(), await freePort()];
  // Started by root, its workers run as another user.
  chmodSync(directory, 0o755);
  const location = /```nginx\n(.*?)```/s
    .exec(readFileSync(MANUAL, 'utf8'))[1]
    .replace('http://127.0.0.1:3000', new URL(url).origin)
    .replace('proxy_http_version 1.1', `proxy_http_version ${upstreamVersion}`);
  writeFileSync(
    join(directory, 'nginx.conf'),
    `daemon off; pid nginx.pid; error_log error.log; events {}
    http {
      access_log off; ${BUFFERS.map((name) => `${name}_temp_path ${name};`).join(' ')}
      server { listen 127.0.0.1:${port}; ${location} }
    }`,
  );
  const program = which.sync('nginx', { path: `${process.env.PATH}:/usr/sbin` });
  const nginx = spawn(program, ['-p', directory, '-c', 'nginx.conf'], { stdio: 'ignore' });
  stops.push(async () => {
    if (nginx.kill()) await once(nginx, 'exit');
    rmSync(directory, { recursive: true });
  });
  await eventually(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
  });
  return `http://127.0.0.1:${port}/rollcall`;
}
