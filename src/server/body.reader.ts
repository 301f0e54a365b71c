import type { FastifyInstance, FastifyRequest } from 'fastify';
import { parseJsonBody } from './json.parser';

/** Room for any single login. */
const SMALL_BODY_BYTES = 2048;
const JSON_TYPE = /^application\/json(;|$)/;

type Done = (error: Error | null, body?: unknown) => void;

export function acceptJsonOnly(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, parse);
  fastify.addHook('preParsing', (request, _, __, done) => {
    if (isSmallJson(request)) readSmallJson(request, done);
    else done();
  });
}

function parse({ headers }: FastifyRequest, bytes: Buffer, done: Done): void {
  let body: unknown;
  try {
    body = parseJsonBody(bytes, headers);
  } catch (error) {
    return done(error as Error);
  }
  done(null, body);
}

function isSmallJson({ routeOptions, headers }: FastifyRequest): boolean {
  const isSmall = Number(headers['content-length']) <= SMALL_BODY_BYTES;
  return (
    isSmall && JSON_TYPE.test(headers['content-type'] ?? '') && !!routeOptions.config.endpoint?.takesJson
  );
}

/** Fastify's reader binds an AsyncResource for each body, which on Node 20 is a quarter of a login's time. */
function readSmallJson(request: FastifyRequest, done: (error: Error | null) => void): void {
  const { raw } = request;
  const chunks: Buffer[] = [];
  // Fastify leaves a body alone that these do not announce.
  raw.headers['content-type'] = raw.headers['content-length'] = undefined;
  raw.on('data', (chunk: Buffer) => chunks.push(chunk));
  raw.on('end', () =>
    parse(request, Buffer.concat(chunks), (error, body) => {
      request.body = body;
      done(error);
    }),
  );
}
