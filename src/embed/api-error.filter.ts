import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException, Logger } from '@nestjs/common';
import { type ServerResponse, STATUS_CODES } from 'node:http';
import { throwError } from 'rxjs';
import { ApiError } from '../client';

/** Refusals of what was asked, which the application's caller can correct. */
const BAD_INPUT = [400, 404, 412, 413, 415, 422];
/** Rollcall, or a proxy before it, cannot answer just now. */
const UNAVAILABLE = [429, 502, 503, 504];
/** The service's 404 for a path that is no route of its own, which means that `url` is wrong. */
const NO_ROUTE = /^Cannot [A-Z]+ /;

interface Refusal {
  statusCode: number;
  message: string;
}

/** Express's response or Fastify's reply. Middleware on Fastify has only Node's response. */
interface HostResponse {
  raw?: ServerResponse;
  status?: (status: number) => { type: (mediaType: string) => { send: (body: string) => void } };
}

/**
 * Answers an `ApiError` that a handler lets through. The caller hears what was wrong with their input, or to try again
 * later. Anything else, such as a wrong key, is the application's fault: it is logged, and the caller gets a bare 500.
 */
@Catch(ApiError)
export class ApiErrorFilter implements ExceptionFilter<ApiError> {
  private readonly logger = new Logger('Rollcall');

  catch(error: ApiError, host: ArgumentsHost): unknown {
    const refusal = refusalOf(error);
    if (refusal.statusCode >= 500) this.logger.error(`${error.status}: ${error.message}`, error.stack);
    switch (host.getType<string>()) {
      case 'http':
        reply(host.switchToHttp().getResponse(), refusal, error.retryAfter);
        return undefined;
      case 'rpc':
        return throwError(() => ({ status: 'error', ...refusal }));
      case 'ws':
        return host
          .switchToWs()
          .getClient<NodeJS.EventEmitter>()
          .emit('exception', { status: 'error', ...refusal });
      default:
        // GraphQL makes its own reply of what a resolver throws.
        throw new HttpException(refusal, refusal.statusCode);
    }
  }
}

function refusalOf({ status, message, body }: ApiError): Refusal {
  if (UNAVAILABLE.includes(status)) return { statusCode: 503, message: 'Service unavailable' };
  // A proxy's page, or another program at the same address, says nothing of the caller's input.
  const isRollcalls =
    (body as Partial<Refusal> | undefined)?.statusCode === status && !NO_ROUTE.test(message);
  if (isRollcalls && BAD_INPUT.includes(status)) return { ...(body as object), statusCode: status, message };
  return { statusCode: 500, message: 'Internal server error' };
}

// Not through `HttpAdapterHost`: a host on another version of Nest provides another class of that name.
function reply(response: HostResponse & ServerResponse, refusal: Refusal, retryAfter?: number): void {
  const raw = response.raw ?? response;
  // A reply that has begun can only be cut, so that it does not look whole.
  if (raw.headersSent) return void raw.destroy();
  const { statusCode } = refusal;
  const body = JSON.stringify({ ...refusal, error: STATUS_CODES[statusCode] });
  if (statusCode === 503 && retryAfter) raw.setHeader('Retry-After', retryAfter);
  if (response.status) response.status(statusCode).type('application/json').send(body);
  else raw.writeHead(statusCode, { 'Content-Type': 'application/json' }).end(body);
}
