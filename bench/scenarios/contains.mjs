import assert from 'node:assert/strict';
import { dateOf, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { planOf, setPlans } from '../support/plans.mjs';
import { visitsOf, BLOCK_IDS } from '../support/population.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const { days, range } = WINDOWS.at(-1);
const SEGMENT = { and: [range, { trait: 'plan', in: ['2'] }] };
/** So many ids, spread over all, have a plan. That gives the trait's keys their full length. */
const PLANNED_IDS = 100_000;
const ASKED_IDS = 1_000;
const ROUNDS = 3;

export const title = '`contains` for one user, on 30 days and a trait';

async function prepare(stage, ids) {
  const { api } = await stage.serve({ CACHE_MB: 0, KEY_PREFIX: `${ids}:` });
  const redis = stage.redis.duplicate({ keyPrefix: `${ids}:` });
  await loadBitmaps({ redis, api }, { ids, days, layout: 'flat' });
  redis.disconnect();
  const planned = numbersBelow(PLANNED_IDS).map((index) => (index + 1) * (ids / PLANNED_IDS) - 1);
  await setPlans(api, planned);

  // They are in the last block, whose bits lie farthest into each key.
  const bitmaps = days.map((day) => new Uint8Array(visitsOf(ids / BLOCK_IDS - 1, day).buffer));
  const hasBit = (bytes, id) => (bytes[(id % BLOCK_IDS) >> 3] & (0x80 >> (id % 8))) !== 0;
  const users = planned.slice(-ASKED_IDS).map((id) => ({
    id,
    isActive: hasBit(bitmaps[0], id),
    isMember: planOf(id) === 2 && bitmaps.some((bytes) => hasBit(bytes, id)),
  }));
  return { api, users, lookups: [], tests: [] };
}

export async function run(stage) {
  const [usual, large] = [await prepare(stage, USUAL_IDS), await prepare(stage, 10 * USUAL_IDS)];
  await Promise.all([settle(usual.api), settle(large.api)]);
  for (const turn of numbersBelow(ROUNDS * ASKED_IDS)) {
    for (const { api, users, lookups, tests } of [usual, large]) {
      const { id, isActive, isMember } = users[turn % ASKED_IDS];
      const lookup = await timed(() => api.get(`/v1/users/${id}/days/${dateOf(days[0])}`));
      const test = await timed(() => api.post('/v1/segments/contains', { segment: SEGMENT, userIds: [id] }));
      assert.deepEqual([lookup.answer, test.answer], [{ active: isActive }, { contains: [isMember] }]);
      lookups.push(lookup.ms);
      tests.push(test.ms);
    }
  }
  const print = (work, time, name, other) =>
    printRow({ work, rollcall: ms(time), beside: `${name}: ${ms(other)}`, result: time / other });
  print('10 million ids', median(usual.tests), 'One-user lookup', median(usual.lookups));
  print('100 million ids', median(large.tests), '10 million', median(usual.tests));
}
