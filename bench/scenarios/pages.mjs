import assert from 'node:assert/strict';
import { dateOf, DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { activeIds, BLOCK_IDS, randomBits } from '../support/population.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const SPARSE_GAP = 100_000;
const PAGE_IDS = 50;
const ROUNDS = 30;

export const title = 'Pages, 10 million ids';

function sparseIds(day) {
  const random = randomBits(day);
  return numbersBelow(USUAL_IDS / SPARSE_GAP).map(
    (gap) => gap * SPARSE_GAP + ((random() >>> 0) % SPARSE_GAP),
  );
}

export async function run(stage) {
  const { api } = await stage.serve();
  const days = numbersBelow(DAYS);
  await loadBitmaps({ redis: stage.redis, api }, { ids: USUAL_IDS, days, layout: 'flat' });
  for (const day of days) await api.record(sparseIds(day), { event: 'rare', at: dateOf(day) });
  await settle(api);
  const firstIds = days.map((day) => activeIds(BLOCK_IDS, day).slice(0, PAGE_IDS));

  const times = { lookup: [], dense: [], sparse: [], count: [], window: [] };
  async function time(name, path, query) {
    const { answer, ms: took } = await timed(() => api.get(path, query));
    times[name].push(took);
    return answer;
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const day of days) {
      const to = dateOf(day);
      assert.equal((await time('lookup', `/v1/users/${firstIds[day][0]}/days/${to}`)).active, true);
      assert.deepEqual((await time('dense', '/v1/active/users', { to })).userIds, firstIds[day]);
      const { userIds } = await time('sparse', '/v1/active/users', { event: 'rare', to });
      assert.deepEqual(userIds, sparseIds(day).slice(0, PAGE_IDS));
    }
  }
  for (const { days: covered, range } of WINDOWS) {
    await time('count', '/v1/active/count', range);
    const expected = [...new Set(covered.flatMap((day) => firstIds[day]))].sort((a, b) => a - b);
    assert.deepEqual((await time('window', '/v1/active/users', range)).userIds, expected.slice(0, PAGE_IDS));
  }

  const compare = (work, own, peer, peerName) => {
    const [time, other] = [median(times[own]), median(times[peer])];
    printRow({ work, rollcall: ms(time), beside: `${peerName}: ${ms(other)}`, result: time / other });
  };
  compare('First 50 ids of a day, dense', 'dense', 'lookup', 'One-user lookup');
  compare('First 50 ids of a day, 1 in 100,000', 'sparse', 'lookup', 'One-user lookup');
  compare('First 50 ids of 30 days', 'window', 'count', 'Counting that set');
}
