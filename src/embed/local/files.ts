import { addAbortSignal, Readable } from 'node:stream';
import type { Call } from '../../client';
import type { Download } from '../../operations/download';
import type { Upload } from '../../operations/upload.dto';

/** Takes whatever `fetch` takes as a body: text, bytes, a `Blob` or a stream. */
export function uploadOf({ file, contentType, contentEncoding }: NonNullable<Call['upload']>): Upload {
  const { body, headers } = new Response(file);
  return {
    file: (body ?? Readable.from([])) as AsyncIterable<Uint8Array>,
    contentType: contentType ?? headers.get('Content-Type') ?? undefined,
    contentEncoding,
  };
}

/** The file is made as it is read. Cancelling the body, or the signal, ends that work. */
export function responseOf({ mediaType, pieces, fileName }: Download, signal: AbortSignal): Response {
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
