import { once } from 'node:events';
import { createServer } from 'node:net';

/** Gives a spec file `listen`, which opens a TCP port on loopback until the test ends. */
export function useListener() {
  const servers = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => once(server.close(), 'close'))));
  return async (onConnection?) => {
    const server = createServer(onConnection).listen(0, '127.0.0.1');
    servers.push(server);
    await once(server, 'listening');
    return server.address().port;
  };
}
