import { Injectable } from '@nestjs/common';
import { groupBy, sumOf } from '../lists';
import { SliceReader, type SliceRequest } from '../redis/slices';
import { BufferPool } from './buffer-pool';
import { type Source, SourceLostError, type SourceReader } from './plan';

/** One round's slices, of all keys together. With less, the many short replies take longer. */
const ROUND_BYTES = 4 * 1024 * 1024;
const MIN_SLICE_BYTES = 4096;
const MAX_SLICE_BYTES = 128 * 1024;

/** The same stretch of each source; a slice is short where its source ends. */
export interface Round {
  start: number;
  bytes: number;
  slices: Uint8Array[];
}

/** Reads some keys side by side, from front to back, and stays one round ahead of its reader. */
@Injectable()
export class SliceFeed {
  private readonly buffers = new BufferPool();

  constructor(private readonly reader: SliceReader) {}

  /** A round's slices are overwritten once the next one is asked for. */
  async *rounds(sources: readonly Source[], from: number, end: number): AsyncGenerator<Round> {
    const fetched = sources.filter(({ bitmap }) => !bitmap);
    const fairShare = Math.floor(ROUND_BYTES / fetched.length);
    const sliceBytes = Math.min(MAX_SLICE_BYTES, Math.max(MIN_SLICE_BYTES, fairShare));
    const roundBytes = sumOf(fetched.map(({ bytes }) => Math.min(bytes, sliceBytes)));
    const buffer = this.buffers.borrow(2 * roundBytes);
    const halves = [buffer, buffer.subarray(roundBytes)];
    const fetchFrom = (start: number): Promise<Round> | undefined => {
      if (start >= end) return undefined;
      const round = this.fetch(sources, start, Math.min(sliceBytes, end - start), halves.reverse()[0]!);
      // A round that fails before it is awaited must not count as an unhandled rejection.
      round.catch(() => undefined);
      return round;
    };

    let next = fetchFrom(from);
    try {
      while (next) {
        const round = await next;
        next = fetchFrom(round.start + round.bytes);
        yield round;
      }
    } finally {
      // The buffer is not reused after a failure, since late replies may still be written to it.
      void Promise.resolve(next).then(
        () => this.buffers.giveBack(buffer),
        () => undefined,
      );
    }
  }

  private async fetch(
    sources: readonly Source[],
    start: number,
    bytes: number,
    room: Uint8Array,
  ): Promise<Round> {
    let used = 0;
    const wanted: (SliceRequest & Pick<Source, 'reader'>)[] = [];
    const slices = sources.map(({ key, reader, bitmap, bytes: whole }) => {
      if (bitmap) return bitmap.subarray(start, start + bytes);
      const into = room.subarray(used, (used += Math.max(0, Math.min(bytes, whole - start))));
      if (into.length > 0) wanted.push({ key, reader, start, into });
      return into;
    });
    await Promise.all(
      [...groupBy(wanted, ({ reader }) => reader ?? this.reader)].map(([reader, requests]) =>
        fill(reader, requests),
      ),
    );
    return { start, bytes, slices };
  }
}

/** Fills every request whole, or finds that a source has become shorter. */
async function fill(reader: SourceReader, requests: readonly SliceRequest[]): Promise<void> {
  const lengths = await reader.read(requests);
  if (requests.some(({ into }, index) => lengths[index] !== into.length)) throw new SourceLostError();
}
