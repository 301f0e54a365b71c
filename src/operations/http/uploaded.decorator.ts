import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { UnavailableError } from '../../errors';
import type { Upload } from '../upload.dto';

/** The request's body as a stream, for a route whose `Endpoint` says `takesFile`. */
export const Uploaded = createParamDecorator((_: unknown, context): Upload => {
  const request = context.switchToHttp().getRequest<FastifyRequest>();
  const { 'content-type': contentType, 'content-encoding': contentEncoding } = request.raw.headers;
  return { file: bytesOf(request), contentType, contentEncoding };
});

async function* bytesOf({ raw }: FastifyRequest): AsyncGenerator<Uint8Array> {
  try {
    yield* raw.iterator({ destroyOnReturn: false });
  } catch {
    throw new UnavailableError('The upload broke off');
  }
}
