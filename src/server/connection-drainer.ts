import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

const SWEEP_MS = 50;
const PATIENCE_MS = 30_000;

/** At shutdown, closes each connection once its request is answered, rather than when keep-alive ends. */
export function drainOnClose(fastify: FastifyInstance): void {
  const { server } = fastify;
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });

  const closeIdle = (): void => {
    server.closeIdleConnections();
    // Browsers and pools open connections in advance, and Node does not count those as idle.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  };
  // After an orderly close, a proxy that speaks HTTP/1.0 would take a cut export for a whole one.
  const resetAll = (): void => sockets.forEach((socket) => socket.resetAndDestroy());
  fastify.addHook('preClose', (done) => {
    const sweep = setInterval(closeIdle, SWEEP_MS).unref();
    const deadline = setTimeout(resetAll, PATIENCE_MS).unref();
    server.once('close', () => [sweep, deadline].forEach(clearTimeout));
    done();
  });
}
