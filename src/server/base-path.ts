import { NotFoundException } from '@nestjs/common';
import type { FastifyInstance } from 'fastify';
import { quoted } from '../errors';

/** The URL that the router sees. No route, page or metric needs to know `BASE_PATH`. */
export function withoutBasePath(url: string, basePath: string): string {
  return url.startsWith(`${basePath}/`) ? url.slice(basePath.length) : url;
}

export function refuseOutsideBasePath(fastify: FastifyInstance, basePath: string): void {
  fastify.addHook('onRequest', ({ method, originalUrl: url }, reply, done) => {
    if (url.startsWith(`${basePath}/`)) return done();
    if (url.split('?')[0] !== basePath) {
      throw new NotFoundException(`Cannot ${method} ${quoted(url)}; BASE_PATH puts all under ${basePath}/`);
    }
    // The dashboard's links are relative, and so need the closing slash.
    void reply.redirect(`${basePath}/${url.slice(basePath.length)}`, 308);
  });
}
