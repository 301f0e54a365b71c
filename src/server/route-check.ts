import type { FastifyInstance, RouteOptions } from 'fastify';
import { SetupError } from '../errors';

/** Stops the start at a route without `@Endpoint`, which anyone could otherwise call. */
export function requireRoles(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    if (route.config?.endpoint || holdsNoData(route)) return;
    throw new SetupError(`${String(route.method)} ${route.url} declares no role; give it an @Endpoint`);
  });
}

/** The CORS preflight, Swagger UI, and the dashboard's static files. */
function holdsNoData({ method, url, config = {} }: RouteOptions): boolean {
  return (method === 'OPTIONS' && url === '*') || /^\/docs($|\/|-json$)/.test(url) || 'file' in config;
}
