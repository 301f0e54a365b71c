import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '../config/limits';
import { InputError, messageOf, RollcallError, TooLargeError, UnavailableError } from '../errors';

const RETRY_AFTER_SECONDS = 1;

export const BODY_TOO_LARGE = `The body is past the limit of ${LIMITS.jsonBodyBytes / 2 ** 20} MiB; send smaller batches`;
export const WRONG_MEDIA_TYPE =
  'Content-Type must be application/json, or for an import text/csv or application/x-ndjson';

/** Fastify's own messages name neither the limit nor the fix. */
const PLAINER: Record<string, string | undefined> = {
  'Request body is too large': BODY_TOO_LARGE,
  'Unsupported Media Type': WRONG_MEDIA_TYPE,
};

/** Gives every failure Nest's shape. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendError(error, host.switchToHttp().getResponse<FastifyReply>());
  }
}

export function sendError(error: unknown, reply: FastifyReply): void {
  const statusCode = statusOf(error);
  reply.failure = error;
  // Fastify hangs up on a body that it refuses, and a client that is still sending would miss the reason.
  void reply.removeHeader('connection');
  if (statusCode === 503) void reply.header('Retry-After', RETRY_AFTER_SECONDS);
  if (statusCode === 401) void reply.header('WWW-Authenticate', 'Bearer');
  const message =
    statusCode === 500
      ? `Something failed in Rollcall; its log has the cause, under ${reply.request.id}`
      : messageOf(error);
  void reply
    .status(statusCode)
    .type('application/json')
    .send({ statusCode, error: STATUS_CODES[statusCode], message: PLAINER[message] ?? message });
}

function statusOf(error: unknown): number {
  if (error instanceof TooLargeError) return 413;
  if (error instanceof InputError) return 400;
  if (error instanceof UnavailableError) return 503;
  if (error instanceof RollcallError) return 409;
  if (error instanceof HttpException) return error.getStatus();
  const { statusCode = 500 } = error as { statusCode?: number };
  return statusCode >= 400 && statusCode < 500 ? statusCode : 500;
}
