import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { numbersBelow, USUAL_IDS } from '../support/days.mjs';
import { storedBytes } from '../support/loading.mjs';
import { randomBits, shuffle } from '../support/population.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { timed } from '../support/timing.mjs';

const VALUES = 200;
const STRING_IDS = 1_000_000;
const ROWS_PER_WRITE = 10_000;

export const title = `A trait of ${VALUES} values`;

/** Writes a row for each of the ids, and returns how many have each value. */
async function writeUsers(file, ids) {
  const random = randomBits();
  const counts = {};
  function rowOf(id) {
    const value = `country-${(random() >>> 0) % VALUES}`;
    counts[value] = (counts[value] ?? 0) + 1;
    return `${id},${value}\n`;
  }
  function* text() {
    yield 'user_id,country\n';
    for (let first = 0; first < ids.length; first += ROWS_PER_WRITE) {
      yield ids
        .slice(first, first + ROWS_PER_WRITE)
        .map(rowOf)
        .join('');
    }
  }
  await writeFile(file, text());
  return counts;
}

async function importUsers(stage, { layout, order, ids, userIds = 'integer' }) {
  const file = join(stage.directory, 'users.csv');
  const expected = await writeUsers(file, ids);
  const { api, stop } = await stage.serve({ LAYOUT: layout, USER_IDS: userIds });
  const before = await storedBytes(stage.redis);
  const upload = { headers: { 'content-type': 'text/csv' }, body: createReadStream(file) };
  const { ms: took } = await timed(async () =>
    (await api.send({ method: 'POST', path: '/v1/traits/imports?columns=country', ...upload })).json(),
  );
  const { values } = await api.get('/v1/traits/country');
  assert.deepEqual(Object.fromEntries(values.map(({ value, count }) => [value, count])), expected);
  await stop();
  const bytes = (await storedBytes(stage.redis)) - before;
  await stage.redis.flushall('SYNC');

  const work = `Import of ${ids.length / 1e6} million ${userIds} ids, ${order}, ${layout}`;
  printRow({ work, rollcall: ms(took), result: (ids.length / took) * 1000, unit: ' rows/s' });
  // The dictionary would outweigh the trait.
  if (userIds === 'string') return;
  const bits = (bytes * 8) / ids.length;
  printRow({
    work: `Memory for each id, ${layout}`,
    rollcall: megabytes(bytes),
    result: bits,
    unit: ' bits',
  });
}

export async function run(stage) {
  await stage.persist('always');
  await importUsers(stage, { layout: 'flat', order: 'sorted', ids: numbersBelow(USUAL_IDS) });
  await importUsers(stage, { layout: 'sharded', order: 'unsorted', ids: shuffle(numbersBelow(USUAL_IDS)) });
  const names = numbersBelow(STRING_IDS).map((user) => `user-${user}`);
  await importUsers(stage, { layout: 'flat', order: 'all new', ids: names, userIds: 'string' });
}
