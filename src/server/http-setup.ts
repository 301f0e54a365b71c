import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type IncomingMessage, maxHeaderSize } from 'node:http';
import { Clock } from '../calendar/clock';
import { LIMITS } from '../config/limits';
import type { Settings } from '../config/settings';
import { InputError, quoted } from '../errors';
import { Metrics } from '../metrics/metrics';
import { AccessPolicy } from './access-policy';
import { refuseOutsideBasePath, withoutBasePath } from './base-path';
import { dropStalledBodies, markBrokenDownloads } from './broken-transfers';
import { drainOnClose } from './connection-drainer';
import { ErrorFilter, sendError } from './error.filter';
import { InputPipe } from './input.pipe';
import { acceptJsonOnly } from './json-parser';
import { serveSwaggerUi } from './openapi/openapi';
import { refuseMalformedHttp } from './protocol-errors';
import { checkAccess, refuseUnexpectedInput } from './request-hooks';
import { RequestLog } from './request-log';
import { addObserver, requestIdOf } from './request-observer';
import { requireRoles } from './route-check';
import { serveFiles, type StaticOptions } from './static-files';
import { acceptTrackerBodies } from './tracker-parser';
import { serveTrackerSettings, withTrackerRoute } from './tracker-paths';

/** `setUpHttp` adds the one body parser that Rollcall wants. */
export const HTTP_APP_OPTIONS = { bodyParser: false };

export function createAdapter({ basePath }: Settings): FastifyAdapter {
  const adapter = new FastifyAdapter({
    genReqId: requestIdOf,
    rewriteUrl: ({ url }: IncomingMessage) => withTrackerRoute(withoutBasePath(url!, basePath)),
    bodyLimit: LIMITS.jsonBodyBytes,
    // An id that is too long should get its own message, and not a 404.
    routerOptions: { maxParamLength: maxHeaderSize },
    // Redis is still there while the server closes, so a request on an open connection can be served.
    return503OnClosing: false,
    clientErrorHandler: refuseMalformedHttp,
    // Fastify runs no hook for a path that it cannot decode.
    frameworkErrors: (_: Error, request: FastifyRequest, reply: FastifyReply) => {
      request.server.observe(request, reply);
      sendError(new InputError(`The path must be percent-encoded UTF-8, not ${quoted(request.url)}`), reply);
    },
  });
  // The only hook that runs before a CORS preflight is answered.
  adapter.setOnRequestHook((request, reply, done) => {
    request.server.observe(request, reply);
    done();
  });
  // Nest's own needs @fastify/static, which has a dependency that asks for Node 22.
  adapter.useStaticAssets = (options) => serveFiles(adapter.getInstance(), options as StaticOptions);
  return adapter;
}

export function setUpHttp(app: NestFastifyApplication, settings: Settings): void {
  const fastify = app.getHttpAdapter().getInstance();
  requireRoles(fastify);
  addObserver(fastify, app.get(Metrics), new RequestLog(app.get(Clock)));
  if (settings.basePath) refuseOutsideBasePath(fastify, settings.basePath);
  if (settings.corsOrigins.length > 0) {
    app.enableCors({
      origin: [...settings.corsOrigins],
      methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: ['Retry-After', 'Content-Disposition', 'X-Request-Id'],
      maxAge: 600,
      // The plugin would refuse a bare OPTIONS in plain text, not in JSON.
      strictPreflight: false,
    });
  }
  const policy = new AccessPolicy(settings);
  // After the CORS plugin has loaded, so that a frontend can read a refusal too.
  fastify.after(() => checkAccess(fastify, policy));
  acceptJsonOnly(fastify);
  acceptTrackerBodies(fastify, policy, settings.basePath);
  refuseUnexpectedInput(fastify);
  dropStalledBodies(fastify, settings.transferIdleSeconds);
  markBrokenDownloads(fastify);
  drainOnClose(fastify);
  app.useGlobalPipes(new InputPipe());
  app.useGlobalFilters(new ErrorFilter());
  serveTrackerSettings(fastify);
  serveSwaggerUi(app, settings);
}
