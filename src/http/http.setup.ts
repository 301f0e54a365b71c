import { maxHeaderSize } from 'node:http';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '../config/limits';
import type { Settings } from '../config/settings';
import { AccessPolicy } from './access.policy';
import { ErrorFilter, sendError } from './error.filter';
import { InputPipe } from './input.pipe';
import { serveSwaggerUi } from './openapi';
import { acceptJsonOnly, checkAccess, drainOnClose, refuseUnexpectedInput } from './request.hooks';

/** `setUpHttp` adds the one body parser that Rollcall wants. */
export const HTTP_APP_OPTIONS = { bodyParser: false };

export function createAdapter(): FastifyAdapter {
  return new FastifyAdapter({
    bodyLimit: LIMITS.jsonBodyBytes,
    // An id that is too long should get its own message, and not a 404.
    routerOptions: { maxParamLength: maxHeaderSize },
    // Redis is still there while the server closes, so a request on an open connection can be served.
    return503OnClosing: false,
    frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) => sendError(error, reply),
  });
}

export function setUpHttp(app: NestFastifyApplication, settings: Settings): void {
  const fastify = app.getHttpAdapter().getInstance();
  if (settings.corsOrigins.length > 0) {
    app.enableCors({
      origin: [...settings.corsOrigins],
      methods: ['GET', 'POST', 'DELETE'],
      exposedHeaders: ['Retry-After', 'Content-Disposition'],
      maxAge: 600,
    });
  }
  // After the CORS plugin has loaded, so that a frontend can read a refusal too.
  fastify.after(() => checkAccess(fastify, new AccessPolicy(settings)));
  acceptJsonOnly(fastify);
  refuseUnexpectedInput(fastify);
  drainOnClose(fastify);
  app.useGlobalPipes(new InputPipe());
  app.useGlobalFilters(new ErrorFilter());
  serveSwaggerUi(app, settings);
}
