import { createParamDecorator } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { UnavailableError } from '../../errors';

const CLIENT_GONE = new UnavailableError('The client went away');

/** A signal that fires when the client leaves before its reply is complete. */
export const ClientGone = createParamDecorator((_: unknown, context): AbortSignal => {
  const { raw: response } = context.switchToHttp().getResponse<FastifyReply>();
  if (response.destroyed) return AbortSignal.abort(CLIENT_GONE);
  const controller = new AbortController();
  response.once('close', () => {
    if (!response.writableFinished) controller.abort(CLIENT_GONE);
  });
  return controller.signal;
});
