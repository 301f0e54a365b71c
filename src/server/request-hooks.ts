import { isUtf8 } from 'node:buffer';
import { NotFoundException } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { InputError, quoted } from '../errors';
import type { AccessPolicy } from './access-policy';

const CONDITIONAL_HEADERS = ['If-Match', 'If-None-Match', 'If-Unmodified-Since'];

/** A Nest guard would run after the body is read. This hook refuses a request without a key before that. */
export function checkAccess(fastify: FastifyInstance, policy: AccessPolicy): void {
  fastify.decorateRequest('callerRole', null);
  fastify.addHook('onRequest', (request, _, done) => {
    request.callerRole = policy.check(request);
    // An unknown route needs no key, so its body must not be read either.
    if (request.is404) {
      throw new NotFoundException(
        `Cannot ${request.method} ${quoted(request.originalUrl)}; /docs lists the routes`,
      );
    }
    done();
  });
}

/** `InputPipe` sees only what a handler asks for. An `event` sent in the wrong place must not be ignored. */
export function refuseUnexpectedInput(fastify: FastifyInstance): void {
  fastify.addHook('preValidation', (request, _, done) => {
    const { routeOptions, query } = request;
    const { endpoint } = routeOptions.config;
    if (endpoint && endpoint.role !== 'public') {
      const [parameter] = endpoint.takesQuery ? [] : Object.keys(query as object);
      if (parameter !== undefined)
        throw new InputError(`Unknown parameter ${quoted(parameter)}; this route has none`);
      refuseOtherEncodings(request.url);
      if (!endpoint.takesBody) refuseBody(request);
      refuseConditions(request);
    }
    done();
  });
}

/** A change that ignored its condition would destroy what the caller meant to spare. A read loses nothing by that. */
function refuseConditions({ method, headers }: FastifyRequest): void {
  if (!['PUT', 'PATCH', 'DELETE'].includes(method)) return;
  const header = CONDITIONAL_HEADERS.find((name) => name.toLowerCase() in headers);
  if (!header) return;
  throw new InputError(
    `No route takes ${header}, so nothing was changed; leave it out, or for a saved segment give ifVersion instead`,
  );
}

/** Fastify would pass `caf%E9` on as those six characters, which is a valid name of an event. */
function refuseOtherEncodings(url: string): void {
  const escapes = url.match(/(%[\da-f]{2})+/gi) ?? [];
  const bad = escapes.find((run) => !isUtf8(Buffer.from(run.replaceAll('%', ''), 'hex')));
  if (bad) throw new InputError(`Parameters must be percent-encoded UTF-8, which ${quoted(bad)} is not`);
}

/** Some clients cannot send a POST without a body, so `{}` passes. */
function refuseBody({ method, headers, body = {} }: FastifyRequest): void {
  // Fastify reads no body with these methods.
  if (
    (method === 'GET' || method === 'HEAD') &&
    (Number(headers['content-length']) > 0 || headers['transfer-encoding'])
  ) {
    throw new InputError(`A ${method} takes no body; put the parameters in the URL`);
  }
  if (typeof body !== 'object' || Array.isArray(body)) throw new InputError('This route takes no body');
  const [field] = Object.keys(body ?? {});
  if (field !== undefined) throw new InputError(`Unknown field ${quoted(field)}; this route takes no body`);
}
