import { isUtf8 } from 'node:buffer';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { InputError, quoted } from '../errors';
import type { AccessPolicy } from './access.policy';

/** A hook, where Nest would use a guard, so that a request without a key is refused before its body is read. */
export function checkAccess(fastify: FastifyInstance, policy: AccessPolicy): void {
  fastify.addHook('onRequest', (request, _, done) => {
    policy.check(request);
    done();
  });
}

/** `InputPipe` sees only what a handler asks for. An `event` sent in the wrong place must not be ignored. */
export function refuseUnexpectedInput(fastify: FastifyInstance): void {
  fastify.addHook('preValidation', ({ routeOptions, query, body }: FastifyRequest, _, done) => {
    const { endpoint } = routeOptions.config;
    if (endpoint && endpoint.role !== 'public') {
      const [parameter] = endpoint.takesQuery ? [] : Object.keys(query as object);
      if (parameter !== undefined)
        throw new InputError(`Unknown parameter ${quoted(parameter)}; this route has none`);
      const [field] = endpoint.takesBody ? [] : Object.keys(body ?? {});
      if (field !== undefined)
        throw new InputError(`Unknown field ${quoted(field)}; this route takes no body`);
    }
    done();
  });
}

export function acceptJsonOnly(fastify: FastifyInstance): void {
  const parseJson = fastify.getDefaultJsonParser('error', 'error');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, (request, body: Buffer, done) => {
    // Many clients send the header with every request, body or not.
    if (body.length === 0) return done(null, undefined);
    // Replacement characters would make one user of several.
    if (!isUtf8(body)) return done(new InputError('The body must be UTF-8'));
    void parseJson(request, body.toString(), done);
  });
}

const DRAIN_PATIENCE_MS = 30_000;

/** At shutdown, closes each connection once its request is answered, rather than when keep-alive ends. */
export function drainOnClose(fastify: FastifyInstance): void {
  fastify.addHook('preClose', (done) => {
    const { server } = fastify;
    const sweep = setInterval(() => server.closeIdleConnections(), 50).unref();
    const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_PATIENCE_MS).unref();
    server.once('close', () => [sweep, deadline].forEach(clearTimeout));
    done();
  });
}
