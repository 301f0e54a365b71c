import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { numbersBelow, USUAL_IDS } from '../support/days.mjs';
import { storedBytes } from '../support/loading.mjs';
import { ACCOUNT, COUNTRY } from '../support/members.mjs';
import { shuffle } from '../support/population.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { timed } from '../support/timing.mjs';
import { importTrait, writeTraitFile } from '../support/trait-loading.mjs';

const STRING_IDS = 1_000_000;
const LARGEST_PAGE = 10_000;

export const title = 'Traits of 200 values and of 100,000';

async function countsOf(api, name) {
  const counts = {};
  let cursor;
  do {
    const page = await api.get(`/v1/traits/${name}`, { limit: LARGEST_PAGE, ...(cursor && { cursor }) });
    for (const { value, count } of page.values) counts[value] = count;
    cursor = page.nextCursor;
  } while (cursor);
  return counts;
}

async function importUsers(stage, trait, { layout, order, ids, userIds = 'integer' }) {
  const file = join(stage.directory, 'users.csv');
  const expected = await writeTraitFile(file, trait, ids);
  const { api, stop } = await stage.serve({ LAYOUT: layout, USER_IDS: userIds });
  const before = await storedBytes(stage.redis);
  const { ms: took } = await timed(() => importTrait(api, trait.name, createReadStream(file)));
  assert.deepEqual(await countsOf(api, trait.name), expected);
  await stop();
  const bytes = (await storedBytes(stage.redis)) - before;
  await stage.redis.flushall('SYNC');

  const values = `${trait.values.length.toLocaleString('en')} values`;
  const work = `Import of ${ids.length / 1e6} million ${userIds} ids, ${values}, ${order}, ${layout}`;
  printRow({ work, rollcall: ms(took), result: (ids.length / took) * 1000, unit: ' rows/s' });
  // The dictionary of ids would outweigh the trait.
  if (userIds === 'string') return;
  const textBytes = Buffer.byteLength(Object.keys(expected).join(''));
  printRow({
    work: `Memory for each id beside the values' text, ${values}, ${layout}`,
    rollcall: megabytes(bytes),
    beside: `Of that, the text: ${megabytes(textBytes)}`,
    result: ((bytes - textBytes) * 8) / ids.length,
    unit: ' bits',
  });
}

export async function run(stage) {
  await stage.persist('always');
  const sorted = numbersBelow(USUAL_IDS);
  const unsorted = shuffle([...sorted]);
  for (const trait of [ACCOUNT, COUNTRY]) {
    await importUsers(stage, trait, { layout: 'flat', order: 'sorted', ids: sorted });
    await importUsers(stage, trait, { layout: 'sharded', order: 'unsorted', ids: unsorted });
  }
  const names = numbersBelow(STRING_IDS).map((user) => `user-${user}`);
  await importUsers(stage, COUNTRY, { layout: 'flat', order: 'all new', ids: names, userIds: 'string' });
}
