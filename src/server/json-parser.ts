import { isUtf8 } from 'node:buffer';
import { UnsupportedMediaTypeException } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { InputError } from '../errors';
import { structureFault } from '../operations/json-structure';

type Done = (error: Error | null, body?: unknown) => void;
type Parser<Body> = (request: FastifyRequest, body: Body, done: Done) => void;

export function acceptJsonOnly(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, jsonParser(fastify));
}

/** Fastify's JSON parser, behind the checks that keep it from changing or dropping a caller's data. */
function jsonParser(fastify: FastifyInstance): Parser<Buffer> {
  // A field named `__proto__` stays an own field, and is then refused by name like any unknown one.
  const parse = fastify.getDefaultJsonParser('ignore', 'ignore') as Parser<string>;
  return (request, bytes, done) => {
    // Many clients send a Content-Type with every request, body or not.
    if (bytes.length === 0) return done(null);
    if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
      return done(new UnsupportedMediaTypeException('Send JSON uncompressed, without Content-Encoding'));
    }
    // Decoding would turn every bad byte into the same character, and so merge different users.
    if (!isUtf8(bytes)) return done(new InputError('The body must be UTF-8'));
    const text = bytes.toString();
    const fault = structureFault(text);
    if (fault) return done(new InputError(fault));
    parse(request, text, done);
  };
}
