import { STATUS_CODES } from 'node:http';
import {
  InputError,
  MediaTypeError,
  NotFoundError,
  OutdatedError,
  RejectedRowsError,
  type RollcallError,
  TooLargeError,
  UnavailableError,
} from '../errors';
import type { ErrorReply } from './output.decorators';

export const RETRY_AFTER_SECONDS = 1;

/** What a caller is told of a failure, by the server and by the embedded module alike. */
export function refusalOf(error: RollcallError): ErrorReply {
  const reply = errorReply(statusOf(error), error.message);
  return error instanceof RejectedRowsError ? { ...reply, ...error.report } : reply;
}

export function errorReply(statusCode: number, message: string): ErrorReply {
  return { statusCode, error: STATUS_CODES[statusCode]!, message };
}

function statusOf(error: RollcallError): number {
  if (error instanceof NotFoundError) return 404;
  if (error instanceof OutdatedError) return 412;
  if (error instanceof TooLargeError) return 413;
  if (error instanceof MediaTypeError) return 415;
  if (error instanceof RejectedRowsError) return 422;
  if (error instanceof InputError) return 400;
  return error instanceof UnavailableError ? 503 : 409;
}
