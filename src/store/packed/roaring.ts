// Roaring's portable form, without run containers: https://github.com/RoaringBitmap/RoaringFormatSpec
//
// Positions are grouped into containers of 65,536. After a cookie and the number of containers come each
// one's number and count, then where each one starts, then their contents. All numbers are little-endian.
const COOKIE = 12_346;
const HEADER_BYTES = 8;
const INDEX_BYTES_PER_CONTAINER = 8;

const CONTAINER_BYTES = 8_192;
/** A container with more positions than this is a bitmap, and otherwise a sorted list of 16-bit numbers. */
const MAX_LISTED = 4_096;

/** Redis numbers a byte's bits from the highest, and Roaring from the lowest. */
const MIRRORED = Uint8Array.from({ length: 256 }, (_, byte) =>
  parseInt([...byte.toString(2).padStart(8, '0')].reverse().join(''), 2),
);

interface Container {
  number: number;
  count: number;
  content: Buffer;
}

/** Encodes a bitmap as Redis stores it. Returns undefined if no bit is set. */
export function encodeRoaring(bitmap: Uint8Array): Buffer | undefined {
  const containers: Container[] = [];
  for (let number = 0; number * CONTAINER_BYTES < bitmap.length; number++) {
    const bytes = bitmap.subarray(number * CONTAINER_BYTES, (number + 1) * CONTAINER_BYTES);
    const container = containerOf(number, bytes);
    if (container.count > 0) containers.push(container);
  }
  if (containers.length === 0) return undefined;

  const index = Buffer.alloc(HEADER_BYTES + INDEX_BYTES_PER_CONTAINER * containers.length);
  index.writeUInt32LE(COOKIE, 0);
  index.writeUInt32LE(containers.length, 4);
  let start = index.length;
  containers.forEach(({ number, count, content }, position) => {
    index.writeUInt16LE(number, HEADER_BYTES + 4 * position);
    index.writeUInt16LE(count - 1, HEADER_BYTES + 4 * position + 2);
    index.writeUInt32LE(start, HEADER_BYTES + 4 * (containers.length + position));
    start += content.length;
  });
  return Buffer.concat([index, ...containers.map(({ content }) => content)]);
}

// Reused by every call, so that the bytes can be read four at a time whatever their alignment.
const copy = new Uint8Array(CONTAINER_BYTES);
const words = new Int32Array(copy.buffer);
const list = new DataView(new ArrayBuffer(2 * 8 * CONTAINER_BYTES));

function containerOf(number: number, bytes: Uint8Array): Container {
  copy.set(bytes);
  copy.fill(0, bytes.length);
  const view = new DataView(copy.buffer);
  let count = 0;
  for (let index = 0; index < words.length; index++) {
    if (words[index] === 0) continue;
    for (let rest = view.getInt32(4 * index); rest !== 0; count++) {
      const place = Math.clz32(rest);
      rest ^= 0x80_00_00_00 >>> place;
      list.setUint16(2 * count, 32 * index + place, true);
    }
  }
  const content =
    count > MAX_LISTED ? copy.map((byte) => MIRRORED[byte]!) : new Uint8Array(list.buffer, 0, 2 * count);
  return { number, count, content: Buffer.from(content) };
}

/**
 * Sets in `into` those bits of an encoded set that lie in it, where `into` is the stretch of a Redis bitmap
 * from byte `start` on. `start` may be negative. Bits that are set already stay so.
 */
export function expandRoaring(encoded: Buffer, start: number, into: Uint8Array): void {
  const view = new DataView(encoded.buffer, encoded.byteOffset, encoded.length);
  if (view.getUint32(0, true) !== COOKIE) throw new Error("A packed day is not in Roaring's portable form");
  const containers = view.getUint32(4, true);
  for (let position = 0; position < containers; position++) {
    const shift = view.getUint16(HEADER_BYTES + 4 * position, true) * CONTAINER_BYTES - start;
    if (shift >= into.length) return;
    if (shift + CONTAINER_BYTES <= 0) continue;
    const count = view.getUint16(HEADER_BYTES + 4 * position + 2, true) + 1;
    const content = view.getUint32(HEADER_BYTES + 4 * (containers + position), true);
    if (count > MAX_LISTED) expandBitmap(encoded.subarray(content, content + CONTAINER_BYTES), shift, into);
    else expandList(view, content, count, shift, into);
  }
}

const probed = new Uint8Array(1);

export function roaringHas(encoded: Buffer, position: number): boolean {
  expandRoaring(encoded, position >>> 3, probed.fill(0));
  return (probed[0]! & (0x80 >>> (position & 7))) !== 0;
}

/** `shift` is where the container's first byte lies in `into`. */
function expandBitmap(bitmap: Uint8Array, shift: number, into: Uint8Array): void {
  const end = Math.min(CONTAINER_BYTES, into.length - shift);
  for (let index = Math.max(0, -shift); index < end; index++)
    into[shift + index]! |= MIRRORED[bitmap[index]!]!;
}

function expandList(view: DataView, content: number, count: number, shift: number, into: Uint8Array): void {
  const end = content + 2 * countBelow(view, content, count, 8 * (into.length - shift));
  for (let at = content + 2 * countBelow(view, content, count, -8 * shift); at < end; at += 2) {
    const bit = view.getUint16(at, true);
    into[shift + (bit >>> 3)]! |= 0x80 >>> (bit & 7);
  }
}

function countBelow(view: DataView, content: number, count: number, limit: number): number {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (view.getUint16(content + 2 * middle, true) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
