import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LIMITS } from '../config/limits';
import { InputError, MediaTypeError, messageOf, quoted, TooLargeError } from '../errors';
import { structureFault } from '../operations/json-structure';
import { BODY_TOO_LARGE, WRONG_MEDIA_TYPE } from './error.filter';

const TRACKER_TYPE = 'application/x-tracker-batch';

/** Reads a body as trackers send it: JSON under any Content-Type, perhaps gzipped, with fields beside `batch`. */
export function acceptTrackerBodies(fastify: FastifyInstance): void {
  fastify.addHook('preParsing', (request, _, __, done) => {
    // Fastify picks a parser by this header, and RudderStack labels its JSON as a form.
    if (servesTrackers(request)) request.headers = { 'content-type': TRACKER_TYPE };
    done();
  });
  fastify.addContentTypeParser(
    TRACKER_TYPE,
    { parseAs: 'buffer' },
    async (request: FastifyRequest, bytes: Buffer) => {
      if (!servesTrackers(request)) throw new MediaTypeError(WRONG_MEDIA_TYPE);
      // Bytes that are not UTF-8 become U+FFFD, for which their message alone is rejected.
      const body = parse(new TextDecoder().decode(await unpack(bytes, request.headers['content-encoding'])));
      return typeof body === 'object' && body !== null && 'batch' in body ? { batch: body.batch } : body;
    },
  );
}

function servesTrackers({ routeOptions }: FastifyRequest): boolean {
  return routeOptions.config.endpoint?.servesTrackers ?? false;
}

async function unpack(bytes: Buffer, encoding = 'identity'): Promise<Buffer> {
  if (/^identity$/i.test(encoding)) return bytes;
  if (!/^gzip$/i.test(encoding))
    throw new MediaTypeError(`Content-Encoding must be gzip, not ${quoted(encoding)}`);
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: LIMITS.jsonBodyBytes });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE')
      throw new TooLargeError(BODY_TOO_LARGE);
    throw new InputError(`The body is not gzip, or is cut short: ${messageOf(error)}`);
  }
}

function parse(text: string): unknown {
  const fault = structureFault(text, { allowsRepeats: true, maxParts: LIMITS.trackerJsonParts });
  if (fault) throw new TooLargeError(fault);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`The body must be JSON: ${messageOf(error)}`);
  }
}
