import { finished } from 'node:stream';
import { Injectable, type OnModuleInit, UnsupportedMediaTypeException } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { MEDIA_TYPES, readContentType } from '../import/import.options';

/** Lets files through unread to the routes that take one, and to no others. */
@Injectable()
export class UploadParser implements OnModuleInit {
  constructor(private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    fastify.addContentTypeParser(Object.values(MEDIA_TYPES), (request, _, done) => {
      done(takesFile(request) || request.is404 ? null : new UnsupportedMediaTypeException());
    });
    fastify.addHook('preParsing', (request, reply, _, done) => {
      if (takesFile(request)) {
        outlastUpload(reply);
        // Refuses JSON before its own parser reads it.
        readContentType(request.headers['content-type']);
      }
      done();
    });
  }
}

function takesFile({ routeOptions }: FastifyRequest): boolean {
  return routeOptions.config.endpoint?.takesFile ?? false;
}

/** Many clients read no reply until they have sent everything, so after a refusal the rest is discarded. */
function outlastUpload({ raw: response }: FastifyReply): void {
  const { req: request, shouldKeepAlive } = response;
  response.shouldKeepAlive = true;
  response.once('finish', () => {
    request.resume();
    if (!shouldKeepAlive) finished(request, () => request.socket.end());
  });
}
