import { isUtf8 } from 'node:buffer';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// A dump is text, one key a line, since an RDB file opens only on the server that wrote it, or a later one.
export const dumpPath = (version, name) => join(__dirname, `format-${version}`, `${name}.ndjson`);

const maskOf = (bit) => 0x80 >> (bit % 8);

/** Bitmaps here are long and nearly empty, so their set bits are listed. */
function encodeString(bytes) {
  if (/^(\d|[ -~]{2,})$/.test(bytes.toString('latin1'))) return { text: bytes.toString() };
  const bits = [];
  bytes.forEach((byte, index) => {
    for (let bit = index * 8; byte && bit < index * 8 + 8; bit++) if (byte & maskOf(bit)) bits.push(bit);
  });
  return { length: bytes.length, bits };
}

function decodeString({ text, length, bits }) {
  if (text !== undefined) return text;
  const bytes = Buffer.alloc(length);
  for (const bit of bits) bytes[bit >> 3] |= maskOf(bit);
  return bytes;
}

/** A hash holds text, or the pieces of packed days. */
const encodeField = (bytes) => (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
const decodeField = (value) => (typeof value === 'string' ? value : Buffer.from(value.base64, 'base64'));

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([field, value]) => [field, change(value)]));

const TYPES = {
  string: {
    read: async (client, key) => encodeString(await client.getBuffer(key)),
    write: (client, key, value) => client.set(key, decodeString(value)),
  },
  hash: {
    read: async (client, key) => mapValues(await client.hgetallBuffer(key), encodeField),
    write: (client, key, value) => client.hset(key, mapValues(value, decodeField)),
  },
  set: {
    read: async (client, key) => (await client.smembers(key)).sort(),
    write: (client, key, value) => client.sadd(key, value),
  },
  zset: {
    read: (client, key) => client.zrange(key, 0, -1, 'WITHSCORES'),
    // Reversed, each member follows its score, as ZADD wants them.
    write: (client, key, value) => client.zadd(key, value.toReversed()),
  },
};

/** Minutes and hours are data. Any other key that expires belongs to a running service. */
const EXPIRING_DATA = /rollcall:(minute|hour):/;

/** Every key of data that matches the pattern, as `{ key, type, value }`, with `lifetimeMs` if it expires. */
export async function readKeys(client, pattern = '*') {
  const entries = [];
  for (const key of (await client.keys(pattern)).sort()) {
    const lifetimeMs = await client.pttl(key);
    if (lifetimeMs !== -1 && !EXPIRING_DATA.test(key)) continue;
    const type = await client.type(key);
    entries.push({
      key,
      type,
      value: await TYPES[type].read(client, key),
      ...(lifetimeMs > 0 && { lifetimeMs }),
    });
  }
  return entries;
}

/** Never overwrites: a dump stands for data that users already have. */
export async function saveDump(client, path) {
  const lines = (await readKeys(client)).map((entry) => `${JSON.stringify(entry)}\n`);
  writeFileSync(path, lines.join(''), { flag: 'wx' });
}

export async function loadDump(client, path) {
  const entries = readFileSync(path, 'utf8').trimEnd().split('\n');
  for (const { key, type, value, lifetimeMs } of entries.map((line) => JSON.parse(line))) {
    await TYPES[type].write(client, key, value);
    if (lifetimeMs) await client.pexpire(key, lifetimeMs);
  }
}
