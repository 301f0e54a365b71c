import { isUtf8 } from 'node:buffer';
import type { FastifyInstance } from 'fastify';
import { LIMITS } from '../config/limits';
import { grouped, InputError } from '../errors';

const [QUOTE, BACKSLASH, BRACKET, BRACE, COLON] = Buffer.from('"\\[{:');

const TOO_INTRICATE =
  `The body is past the limit of ${grouped(LIMITS.jsonParts)} objects, lists and fields; ` +
  `ids are plain values, and a segment is at most ${LIMITS.segmentDepth} deep`;

export function acceptJsonOnly(fastify: FastifyInstance): void {
  const parseJson = fastify.getDefaultJsonParser('error', 'error');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, (request, body: Buffer, done) => {
    // Many clients send the header with every request, body or not.
    if (body.length === 0) return done(null, undefined);
    // Replacement characters would make one user of several.
    if (!isUtf8(body)) return done(new InputError('The body must be UTF-8'));
    if (isTooIntricate(body)) return done(new InputError(TOO_INTRICATE));
    void parseJson(request, body.toString(), done);
  });
}

/** Parsing 8 MiB of brackets would hold up every login for a second, and take hundreds of megabytes. */
function isTooIntricate(json: Buffer): boolean {
  if (json.length <= LIMITS.jsonParts) return false;
  let parts = 0;
  let isInText = false;
  for (let index = 0; index < json.length && parts <= LIMITS.jsonParts; index++) {
    const byte = json[index];
    if (byte === QUOTE) isInText = !isInText;
    else if (byte === BACKSLASH) index++;
    else if (!isInText && (byte === BRACKET || byte === BRACE || byte === COLON)) parts++;
  }
  return parts > LIMITS.jsonParts;
}
