import { Readable } from 'node:stream';
import type { Call } from '../../client';
import type { Download } from '../../operations/download';
import type { Upload } from '../../operations/upload.dto';

/** Takes whatever `fetch` takes as a body: text, bytes, a `Blob` or a stream. */
export function uploadOf({ file, contentType }: NonNullable<Call['upload']>): Upload {
  const { body, headers } = new Response(file);
  return {
    file: (body ?? Readable.from([])) as AsyncIterable<Uint8Array>,
    contentType: (contentType as string | undefined) ?? headers.get('Content-Type') ?? undefined,
  };
}

/** The file is made as it is read. Cancelling the body, or the signal, ends that work. */
export function responseOf({ mediaType, pieces, fileName }: Download, signal: AbortSignal): Response {
  const headers = new Headers({ 'Content-Type': mediaType });
  if (fileName) headers.set('Content-Disposition', `attachment; filename="${fileName}"`);
  const bytes = Readable.from(pieces, { objectMode: false, signal });
  return new Response(bytes, { headers });
}
