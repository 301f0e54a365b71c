import {
  CONTAINER_BYTES,
  COOKIE,
  HEADER_BYTES,
  INDEX_BYTES_PER_CONTAINER,
  MAX_LISTED,
  MIRRORED,
} from '../base/roaring';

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
