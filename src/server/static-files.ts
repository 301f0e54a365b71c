import { send } from '@fastify/send';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

export interface StaticOptions {
  root: string;
  prefix?: string;
  setHeaders?: (reply: FastifyReply) => void;
}

/** Gives each file of a folder a route, so that an unknown path stays the API's 404. `index.html` is at `/` too. */
export function serveFiles(fastify: FastifyInstance, { root, prefix = '', setHeaders }: StaticOptions): void {
  const names = readdirSync(root, { recursive: true, encoding: 'utf8' });
  for (const file of names.filter((name) => statSync(join(root, name)).isFile())) {
    for (const path of file === 'index.html' ? [file, ''] : [file]) {
      fastify.get(`${prefix}/${path}`, { config: { file } }, async (request, reply) => {
        const sent = await send(request.raw, file, { root });
        if (sent.type === 'error') throw sent.metadata.error;
        setHeaders?.(reply);
        return reply.status(sent.statusCode).headers(sent.headers).send(sent.stream);
      });
    }
  }
}
