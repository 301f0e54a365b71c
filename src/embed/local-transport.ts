import { Logger } from '@nestjs/common';
import { ApiError, type Call, type Transport } from '../client';
import { RollcallError } from '../errors';
import { Download } from '../operations/download';
import { readParameters } from '../operations/input.checker';
import { errorReply, refusalOf, RETRY_AFTER_SECONDS } from '../operations/refusal';
import type { CoreStarter } from './core-starter';
import { responseOf, uploadOf } from './local/files';

const logger = new Logger('Rollcall');

/** Carries calls to the core in this process, with the inputs, replies and refusals that HTTP would give. */
export function localTransport(starter: CoreStarter): Transport {
  async function run({ id, route, path, query, json, upload }: Call, signal: AbortSignal): Promise<unknown> {
    const body = upload ? uploadOf(upload) : copyOf(json);
    try {
      const { inputs, run } = (await starter.get()).operations.get(id)!;
      signal.throwIfAborted();
      const reply = await run({ ...readParameters(inputs, { ...path, ...query }), ...body }, signal);
      if (reply instanceof Download) return responseOf(reply, signal);
      return route.receives === 'nothing' ? undefined : copyOf(reply);
    } catch (error) {
      signal.throwIfAborted();
      throw apiErrorOf(error);
    }
  }

  // An operation may not look at its signal for a while, but its caller must not wait for that.
  return (call, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = (): void => reject(signal.reason as Error);
      signal.addEventListener('abort', abort);
      void run(call, signal)
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', abort));
    });
}

/** Through JSON, so that a `Date` becomes text, and the caller and the core share no object. */
function copyOf(value: unknown): object | undefined {
  return value === undefined ? undefined : (JSON.parse(JSON.stringify(value)) as object);
}

function apiErrorOf(error: unknown): ApiError {
  const isRefusal = error instanceof RollcallError;
  // An error's other fields stay out of the log: those of ioredis hold the command, with its ids.
  if (!isRefusal) logger.error(error instanceof Error ? error.stack : error);
  const body = isRefusal
    ? refusalOf(error)
    : errorReply(500, 'Something failed in Rollcall; the log has the cause');
  const headers = new Headers(body.statusCode === 503 ? { 'Retry-After': String(RETRY_AFTER_SECONDS) } : {});
  return new ApiError(new Response(null, { status: body.statusCode, headers }), body);
}
