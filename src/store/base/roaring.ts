import { compileWasm } from '../../evaluator/wasm';
import base64 from './roaring.wasm';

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

/** A list of so many bytes is worth copying into WebAssembly's memory, together with its stretch of the bitmap. */
const LONG_LIST_BYTES = 400;

const { kernels, workspace } = compileWasm<{ setPositions: (at: number, end: number) => void }>(base64)();
const memory = workspace(2 * CONTAINER_BYTES);

/** Redis numbers a byte's bits from the highest, and Roaring from the lowest. */
const MIRRORED = Uint8Array.from({ length: 256 }, (_, byte) =>
  parseInt([...byte.toString(2).padStart(8, '0')].reverse().join(''), 2),
);

export const NOT_ROARING = "A packed day is not in Roaring's portable form";

const numberAt = (bytes: Uint8Array, at: number): number => bytes[at]! | (bytes[at + 1]! << 8);

const containersIn = (encoded: Uint8Array): number => numberAt(encoded, 4);
const countOf = (encoded: Uint8Array, position: number): number =>
  numberAt(encoded, HEADER_BYTES + 4 * position + 2) + 1;

function startOf(encoded: Uint8Array, position: number): number {
  const at = HEADER_BYTES + 4 * (containersIn(encoded) + position);
  return numberAt(encoded, at) + 65_536 * numberAt(encoded, at + 2);
}

/** Whether the bytes begin as this form does, and end where their last container does. */
export function isRoaring(encoded: Uint8Array): boolean {
  const last = containersIn(encoded) - 1;
  const end = startOf(encoded, last) + Math.min(2 * countOf(encoded, last), CONTAINER_BYTES);
  return numberAt(encoded, 0) === COOKIE && end === encoded.length;
}

export function countRoaring(encoded: Uint8Array): number {
  let count = 0;
  for (let position = 0; position < containersIn(encoded); position++) count += countOf(encoded, position);
  return count;
}

/**
 * Sets in `into` those bits of an encoded set that lie in it, where `into` is the stretch of a Redis bitmap
 * from byte `start` on. `start` may be negative. Bits that are set already stay so.
 */
export function expandRoaring(encoded: Uint8Array, start: number, into: Uint8Array): void {
  if (!isRoaring(encoded)) throw new Error(NOT_ROARING);
  for (let position = 0; position < containersIn(encoded); position++) {
    const shift = numberAt(encoded, HEADER_BYTES + 4 * position) * CONTAINER_BYTES - start;
    if (shift >= into.length) return;
    if (shift + CONTAINER_BYTES <= 0) continue;
    const [content, count] = [startOf(encoded, position), countOf(encoded, position)];
    if (count > MAX_LISTED) {
      expandBitmap(encoded.subarray(content, content + CONTAINER_BYTES), shift, into);
    } else {
      const from = content + 2 * countBelow(encoded, content, count, -8 * shift);
      const to = content + 2 * countBelow(encoded, content, count, 8 * (into.length - shift));
      if (to - from < LONG_LIST_BYTES) expandList(encoded, from, to, shift, into);
      else expandLongList(encoded.subarray(from, to), shift, into);
    }
  }
}

export function roaringHas(encoded: Uint8Array, bit: number): boolean {
  const low = bit & 0xff_ff;
  for (let position = 0; position < containersIn(encoded); position++) {
    if (numberAt(encoded, HEADER_BYTES + 4 * position) !== bit >>> 16) continue;
    const [content, count] = [startOf(encoded, position), countOf(encoded, position)];
    if (count > MAX_LISTED) return ((encoded[content + (low >>> 3)]! >>> (low & 7)) & 1) === 1;
    const below = countBelow(encoded, content, count, low);
    return below < count && numberAt(encoded, content + 2 * below) === low;
  }
  return false;
}

/** `shift` is where the container's first byte lies in `into`. */
function expandBitmap(bitmap: Uint8Array, shift: number, into: Uint8Array): void {
  const end = Math.min(CONTAINER_BYTES, into.length - shift);
  for (let index = Math.max(0, -shift); index < end; index++)
    into[shift + index]! |= MIRRORED[bitmap[index]!]!;
}

function expandList(list: Uint8Array, from: number, to: number, shift: number, into: Uint8Array): void {
  for (let at = from; at < to; at += 2) {
    const bit = numberAt(list, at);
    into[shift + (bit >>> 3)]! |= 0x80 >>> (bit & 7);
  }
}

function expandLongList(list: Uint8Array, shift: number, into: Uint8Array): void {
  const [start, end] = [Math.max(0, -shift), Math.min(CONTAINER_BYTES, into.length - shift)];
  const stretch = into.subarray(shift + start, shift + end);
  memory.set(stretch, start);
  memory.set(list, CONTAINER_BYTES);
  kernels.setPositions(CONTAINER_BYTES, CONTAINER_BYTES + list.length);
  stretch.set(memory.subarray(start, end));
}

function countBelow(encoded: Uint8Array, content: number, count: number, limit: number): number {
  if (limit <= 0) return 0;
  if (limit >= 8 * CONTAINER_BYTES) return count;
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (numberAt(encoded, content + 2 * middle) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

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
