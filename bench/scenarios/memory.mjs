import assert from 'node:assert/strict';
import { dateOf, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { storedBytes } from '../support/loading.mjs';
import { activeIds, randomBits, shuffle } from '../support/population.mjs';
import { megabytes, printRow } from '../support/table.mjs';

const UUIDS = 1_000_000;

export const title = 'Redis memory';

function uuidOf(user) {
  const random = randomBits(user);
  const digits = Buffer.from(Int32Array.of(user, random(), random(), random()).buffer).toString('hex');
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** How much Redis grows by, from a started service with no data. */
async function growthBy(stage, settings, load) {
  const { api, stop } = await stage.serve(settings);
  const before = await storedBytes(stage.redis);
  await load(api);
  await api.post('/v1/rollups/run');
  await stop();
  const bytes = (await storedBytes(stage.redis)) - before;
  await stage.redis.flushall('SYNC');
  return bytes;
}

export async function run(stage) {
  const { days } = WINDOWS.at(-1);
  for (const layout of ['flat', 'sharded']) {
    const bytes = await growthBy(stage, { LAYOUT: layout }, async (api) => {
      for (const day of days) await api.record(shuffle(activeIds(USUAL_IDS, day)), { at: dateOf(day) });
    });
    const work = `For each id and day, rollups included, ${layout}`;
    const bits = (bytes * 8) / USUAL_IDS / days.length;
    printRow({ work, rollcall: megabytes(bytes), result: bits, unit: ' bits' });
  }
  for (const layout of ['flat', 'sharded']) {
    const bytes = await growthBy(stage, { LAYOUT: layout, USER_IDS: 'string' }, async (api) => {
      await api.record(numbersBelow(UUIDS).map(uuidOf));
      assert.equal((await api.get('/v1/active/count', { match: 'ever' })).count, UUIDS);
    });
    const work = `For each of a million UUIDs, ${layout}`;
    printRow({ work, rollcall: megabytes(bytes), result: bytes / UUIDS, unit: ' bytes' });
  }
}
