import { finished } from 'node:stream';
import { Injectable, type OnModuleInit, UnsupportedMediaTypeException } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { UnavailableError } from '../errors';
import type { ImportFormat } from '../import/import.options';

export const IMPORT_PATH = '/v1/imports';

const FORMATS = new Map<string, ImportFormat>([
  ['text/csv', 'csv'],
  ['application/x-ndjson', 'ndjson'],
]);

export interface Upload {
  format: ImportFormat;
  charset?: string;
  bytes: AsyncIterable<Uint8Array>;
}

/** Lets files through to the import route unread, and to no other route. */
@Injectable()
export class UploadParser implements OnModuleInit {
  constructor(private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    // The commands run without a server.
    const fastify = (this.host as Partial<HttpAdapterHost>).httpAdapter?.getInstance<FastifyInstance>();
    fastify?.addContentTypeParser([...FORMATS.keys()], (request, _, done) => {
      done(isImport(request) || request.is404 ? null : new UnsupportedMediaTypeException());
    });
    fastify?.addHook('preParsing', (request, reply, _, done) => {
      if (isImport(request)) {
        outlastUpload(reply);
        // Refuses JSON before its own parser reads it.
        uploadOf(request);
      }
      done();
    });
  }
}

export function uploadOf(request: FastifyRequest): Upload {
  const contentType = request.headers['content-type'] ?? '';
  const format = FORMATS.get(contentType.split(';')[0]!.trim().toLowerCase());
  if (!format)
    throw new UnsupportedMediaTypeException(`Content-Type must be ${[...FORMATS.keys()].join(' or ')}`);
  return { format, charset: /;\s*charset="?([^\s";]+)/i.exec(contentType)?.[1], bytes: bytesOf(request) };
}

function isImport(request: FastifyRequest): boolean {
  return request.routeOptions.url === IMPORT_PATH;
}

async function* bytesOf({ raw }: FastifyRequest): AsyncGenerator<Uint8Array> {
  try {
    yield* raw.iterator({ destroyOnReturn: false });
  } catch {
    throw new UnavailableError('The upload broke off');
  }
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
