import type { FastifyInstance, FastifyRequest } from 'fastify';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Metrics } from '../metrics/metrics';
import type { RequestLog } from './request-log';

const REQUEST_ID = /^[\w.:=+/-]{1,128}$/;

/** The status under which nginx, too, logs a reply that did not reach its end. */
const CUT_SHORT = 499;

declare module 'fastify' {
  interface FastifyInstance {
    /** Puts the request's id into the reply, and counts and logs the request however it ends. */
    observe: (request: FastifyRequest, reply: FastifyReply) => void;
  }
  interface FastifyReply {
    /** The error behind a failed reply, for the log. */
    failure: unknown;
  }
}

/** The caller's own id, if it is fit for a log line and a header; otherwise a new one. */
export function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && REQUEST_ID.test(given) ? given : randomUUID();
}

export function addObserver(fastify: FastifyInstance, metrics: Metrics, log: RequestLog): void {
  fastify.decorateReply('failure', null);
  fastify.decorate('observe', (request, reply) => {
    const startedAt = performance.now();
    void reply.header('x-request-id', request.id);
    // Fastify's onResponse hook misses a request whose client has left.
    reply.raw.on('close', () => {
      const elapsedMs = performance.now() - startedAt;
      const { method, id: requestId } = request;
      const route = request.routeOptions.url ?? 'unknown';
      const status = reply.raw.writableFinished ? reply.statusCode : CUT_SHORT;
      metrics.requestSeconds.observe({ method, route, status }, elapsedMs / 1000);
      log.write({ requestId, method, route, status, durationMs: Math.round(elapsedMs) }, reply.failure);
    });
  });
}
