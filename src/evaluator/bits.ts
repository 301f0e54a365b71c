/** A stretch of a bitmap: its bytes, and the position of the first of them. */
export interface Stretch {
  start: number;
  bytes: Uint8Array;
}

/** A stretch from a scan is padded with zeros to this length, and so can be read as 32-bit words. */
export const wholeWords = (bytes: number): number => 4 * Math.ceil(bytes / 4);

/** 0 beyond the bitmap's end. */
export function bitAt(bitmap: Uint8Array, bit: number): number {
  return bit >>> 3 < bitmap.length ? (bitmap[bit >>> 3]! >>> (~bit & 7)) & 1 : 0;
}

/** Appends the positions of set bits, from `fromBit` on, until `found` holds `limit`. */
export function collectBits(
  { start, bytes }: Stretch,
  fromBit: number,
  limit: number,
  found: number[],
): void {
  for (let index = Math.max(0, (fromBit >>> 3) - start); index < bytes.length; index++) {
    let rest = bytes[index]!;
    while (rest !== 0) {
      if (found.length >= limit) return;
      // Redis numbers a byte's bits from the highest.
      const place = Math.clz32(rest) - 24;
      rest ^= 0x80 >>> place;
      const bit = (start + index) * 8 + place;
      if (bit >= fromBit) found.push(bit);
    }
  }
}

/** What `scan` of bitmaps.lua returns. */
export type ScanReply = [start: number, bytes: Buffer][];

export function bitsOfScan(reply: ScanReply, fromBit: number, limit: number): number[] {
  const found: number[] = [];
  for (const [start, bytes] of reply) collectBits({ start, bytes }, fromBit, limit, found);
  return found;
}

/** The bytes from `start` to `end`, exclusive, of a bitmap in which just these bits are set. */
export function bytesOfBits(bits: Iterable<number>, { start, end }: { start: number; end: number }): Buffer {
  const bytes = Buffer.alloc(end - start);
  for (const bit of bits) bytes[(bit >>> 3) - start]! |= 0x80 >>> (bit & 7);
  return bytes;
}

const EMPTY_BLOCK = Buffer.alloc(4096);

/** The length without the empty end. It skips that in blocks, since going through megabytes byte by byte would hold up visits. */
export function usedLength(bytes: Uint8Array): number {
  let end = bytes.length;
  const { length } = EMPTY_BLOCK;
  while (end >= length && EMPTY_BLOCK.equals(bytes.subarray(end - length, end))) end -= length;
  return bytes.subarray(0, end).findLastIndex(Boolean) + 1;
}
