import { writeFile } from 'node:fs/promises';
import { numbersBelow } from './days.mjs';
import { BLOCK_IDS, blocksOf } from './population.mjs';

const ROWS_PER_WRITE = 10_000;

/** Writes a row for each of the ids, and returns how many have each value. A string id goes by its position. */
export async function writeTraitFile(file, { name, values, indexOf }, ids) {
  const counts = {};
  function rowOf(id, position) {
    const value = values[indexOf(typeof id === 'number' ? id : position)];
    counts[value] = (counts[value] ?? 0) + 1;
    return `${id},${value}\n`;
  }
  function* text() {
    yield `user_id,${name}\n`;
    for (let first = 0; first < ids.length; first += ROWS_PER_WRITE) {
      const some = ids.slice(first, first + ROWS_PER_WRITE);
      yield some.map((id, index) => rowOf(id, first + index)).join('');
    }
  }
  await writeFile(file, text());
  return counts;
}

export async function importTrait(api, name, body) {
  const request = { method: 'POST', path: '/v1/traits/imports', query: { columns: name } };
  return (await api.send({ ...request, headers: { 'content-type': 'text/csv' }, body })).json();
}

/** The keys of a trait's digits in the first shard, from the lowest up and without the shard's tag. */
async function digitsOf(redis, name, tag) {
  const { id } = JSON.parse(await redis.hget('rollcall:catalog:traits', name));
  const { length: width } = await redis.keys(`${tag}rollcall:trait:${id}:[0-9]*:[0-9]*`);
  return numbersBelow(width).map((place) => `rollcall:trait:${id}:${width}:${place}`);
}

/** A bitmap for each binary digit of the numbers of a block's users. */
function bitmapsOf(block, width, numberOf) {
  const bitmaps = numbersBelow(width).map(() => Buffer.alloc(BLOCK_IDS / 8));
  for (let bit = 0; bit < BLOCK_IDS; bit++) {
    for (let rest = numberOf(block * BLOCK_IDS + bit); rest !== 0; rest &= rest - 1) {
      bitmaps[31 - Math.clz32(rest & -rest)][bit >> 3] |= 0x80 >> (bit & 7);
    }
  }
  return bitmaps;
}

/**
 * Gives everyone a value, much sooner than an import would. A file with one user for each value makes Rollcall
 * number them, a write to each block makes it allocate the digits, and their bytes then go straight to Redis.
 */
export async function loadTrait({ redis, api }, { name, values, indexOf }, { ids, layout }) {
  const tagOf = (block) => (layout === 'flat' ? '' : `{${block}}`);
  await importTrait(api, name, `user_id,${name}\n${values.map((value, id) => `${id},${value}\n`).join('')}`);
  const digits = await digitsOf(redis, name, tagOf(0));
  const stored = await redis.mgetBuffer(digits.map((digit) => tagOf(0) + digit));
  const numbers = Int32Array.from(values, (_, id) =>
    stored.reduce((number, bytes, place) => number | (((bytes[id >> 3] >> (7 - (id & 7))) & 1) << place), 0),
  );

  const lastIds = blocksOf(ids).map((block) => (block + 1) * BLOCK_IDS - 1);
  await api.setTraits(lastIds, { [name]: values[numbers.indexOf(values.length)] });
  for (const block of blocksOf(ids)) {
    const start = layout === 'flat' ? (block * BLOCK_IDS) / 8 : 0;
    const bitmaps = bitmapsOf(block, digits.length, (id) => numbers[indexOf(id)]);
    await Promise.all(digits.map((key, place) => redis.setrange(tagOf(block) + key, start, bitmaps[place])));
  }
}
