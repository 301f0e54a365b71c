import { finished } from 'node:stream';
import { Injectable, type OnModuleInit, UnsupportedMediaTypeException } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { readContentType } from '../import/tables/formats';

const UNREAD = 'application/octet-stream';

/** Lets files through unread to the routes that take one, and to no others. */
@Injectable()
export class UploadParser implements OnModuleInit {
  constructor(private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    fastify.addContentTypeParser(UNREAD, (request, _, done) => {
      done(takesFile(request) || request.is404 ? null : new UnsupportedMediaTypeException());
    });
    fastify.addHook('preParsing', (request, reply, _, done) => {
      if (takesFile(request)) {
        outlastUpload(reply);
        readContentType(request.headers['content-type']);
        // Fastify picks a parser by this header, and would read JSON whole. The raw request keeps the real one.
        request.headers = { 'content-type': UNREAD };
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
