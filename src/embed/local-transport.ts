import { Logger } from '@nestjs/common';
import { addAbortSignal, Readable } from 'node:stream';
import { unlessAborted } from '../abort';
import { ApiError, type Call, type Transport } from '../client';
import { RollcallError } from '../errors';
import { Download } from '../operations/download';
import { readParameters } from '../operations/input-checker';
import { errorReply, refusalOf, RETRY_AFTER_SECONDS } from '../operations/refusal';
import type { Upload } from '../operations/upload.dto';
import type { CoreStarter } from './core-starter';

const logger = new Logger('Rollcall');

/** Carries calls to the core in this process, with the inputs, replies and refusals that HTTP would give. */
export function localTransport(starter: Pick<CoreStarter, 'get'>): Transport {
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
  return async (call, signal) => {
    signal.throwIfAborted();
    return unlessAborted(run(call, signal), signal);
  };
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

/** Takes whatever `fetch` takes as a body: text, bytes, a `Blob` or a stream. */
function uploadOf({ file, contentType, contentEncoding }: NonNullable<Call['upload']>): Upload {
  const { body, headers } = new Response(file);
  return {
    file: (body ?? Readable.from([])) as AsyncIterable<Uint8Array>,
    contentType: contentType ?? headers.get('Content-Type') ?? undefined,
    contentEncoding,
  };
}

/** The file is made as it is read. Cancelling the body, or the signal, ends that work. */
function responseOf({ mediaType, pieces, fileName }: Download, signal: AbortSignal): Response {
  const source = addAbortSignal(signal, pieces instanceof Readable ? pieces : Readable.from(pieces));
  const texts = source[Symbol.asyncIterator]() as AsyncIterator<string, undefined>;
  const body = new ReadableStream<Uint8Array>({
    // Without a listener, the failure of a file that nobody reads would end the host.
    start: (controller) => void source.on('error', (error) => controller.error(error)),
    async pull(controller) {
      const { done, value } = await texts.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel: () => void source.destroy(),
  });
  const headers = new Headers({ 'Content-Type': mediaType });
  if (fileName) headers.set('Content-Disposition', `attachment; filename="${fileName}"`);
  return new Response(body, { headers });
}
