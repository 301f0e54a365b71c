import { StreamableFile } from '@nestjs/common';
import { Readable } from 'node:stream';
import { Download } from '../download';

/** Sends an operation's reply as a stream if it is a `Download`, and otherwise as it is. */
export async function streamed<Reply>(
  reply: Promise<Reply>,
): Promise<Exclude<Reply, Download> | StreamableFile> {
  const answer = await reply;
  if (!(answer instanceof Download)) return answer as Exclude<Reply, Download>;
  const { mediaType, pieces, fileName } = answer;
  // A stream is passed on itself, so that its failure is seen even while the client reads nothing.
  const stream = pieces instanceof Readable ? pieces : Readable.from(pieces, { objectMode: false });
  return new StreamableFile(stream, {
    type: mediaType,
    disposition: fileName && `attachment; filename="${fileName}"`,
  });
}
