import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Role } from '../../config/settings';

declare module 'fastify' {
  interface FastifyRequest {
    /** What the access check found; null on a route that needs no key in a header. */
    callerRole: Role | null;
  }
}

/** The role of the caller's key. */
export const CallerRole = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<FastifyRequest>().callerRole,
);
