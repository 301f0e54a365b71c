import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { CUT_MARK } from '../operations/download';

/** A smaller body holds little memory if it stalls, and so a visit needs no timer. */
const SMALL_BODY_BYTES = 64 * 1024;

/** Keeps a download that fails midway from passing for a whole file. */
export function markBrokenDownloads(fastify: FastifyInstance): void {
  fastify.addHook('onSend', (request, reply, payload, done) => {
    if (payload instanceof Readable) {
      payload.once('error', (error) => breakOff(reply, error));
      // At a reset, nginx would discard the last bytes that it has buffered, and the mark with them.
      if (request.raw.httpVersion === '1.0') void reply.header('X-Accel-Buffering', 'no');
    }
    done(null, payload);
  });
}

/** In HTTP/1.0, which proxies often speak, an orderly close is a reply's end. A reset is not. */
function breakOff(reply: FastifyReply, error: Error): void {
  const { raw: response } = reply;
  const { socket } = response;
  if (!response.headersSent || !socket?.writable) return;
  reply.failure = error;
  response.write(CUT_MARK);
  // Node would hold the line back until the next tick.
  socket.uncork();
  socket.resetAndDestroy();
}

/** Closes a connection whose large JSON body has stopped arriving. `Transfers` does so for files. */
export function dropStalledBodies(fastify: FastifyInstance, idleSeconds: number): void {
  fastify.addHook('preParsing', ({ raw: request, headers, routeOptions }, reply, _, done) => {
    const isLarge = 'transfer-encoding' in headers || Number(headers['content-length']) > SMALL_BODY_BYTES;
    if (isLarge && !routeOptions.config.endpoint?.takesFile) {
      reply.raw.setTimeout(idleSeconds * 1000, () => {
        if (!request.complete) request.destroy();
      });
    }
    done();
  });
}
