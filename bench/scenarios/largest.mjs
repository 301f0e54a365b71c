import assert from 'node:assert/strict';
import { DAYS, USUAL_IDS, windowFrom } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { timed } from '../support/timing.mjs';

const MIN_DAYS = 40;
const lastDays = (length) => windowFrom(DAYS - length, length);
export const YEAR = lastDays(366);

export const title = 'The largest questions, over a year of 100 million ids';

export const QUESTIONS = {
  'Users in 3,660 days': ['active/count', lastDays(3_660).range],
  '`minDays` of 366 days': ['active/count', { ...YEAR.range, minDays: MIN_DAYS }],
  'Stickiness of 366 days': ['reports/stickiness', YEAR.range],
  '1,100 points with `window=366`': ['reports/active', { ...lastDays(1_100).range, window: 366 }],
  'Lifecycle of 1,100 days': ['reports/lifecycle', lastDays(1_100).range],
  'Retention of 120 days': ['reports/retention', lastDays(120).range],
};

const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** No peer is fast enough here, so the answers are checked against one another. */
function checkAgreement([users, regulars, { buckets }, active, lifecycle, { cohorts }]) {
  const counts = buckets.map(({ count }) => count);
  const newcomers = lifecycle.points.map((point) => point.new);
  assert.deepEqual([sumOf(counts), active.points.at(-1).count, sumOf(newcomers)], Array(3).fill(users.count));
  assert.equal(sumOf(counts.slice(MIN_DAYS - 1)), regulars.count);
  assert.deepEqual(
    cohorts.map(({ size }) => size),
    newcomers.slice(-cohorts.length),
  );
}

/** Each question's time, in the order of `QUESTIONS`. */
export async function askLargest(api, event) {
  const replies = [];
  for (const [path, query] of Object.values(QUESTIONS)) {
    replies.push(await timed(() => api.get(`/v1/${path}`, { ...query, ...(event && { event }) })));
  }
  checkAgreement(replies.map(({ answer }) => answer));
  return replies.map((reply) => reply.ms);
}

async function measure(stage, ids) {
  const { api, stop } = await stage.serve({ LAYOUT: 'sharded' });
  await loadBitmaps({ redis: stage.redis, api }, { ids, days: YEAR.days, layout: 'sharded' });
  await settle(api);
  const times = await askLargest(api);
  const peak = await stop();
  await stage.redis.flushall('SYNC');
  return [...times, peak];
}

export async function run(stage) {
  const [usual, large] = [await measure(stage, USUAL_IDS), await measure(stage, 10 * USUAL_IDS)];
  for (const [row, work] of [...Object.keys(QUESTIONS), "The service's peak memory"].entries()) {
    const show = work in QUESTIONS ? ms : megabytes;
    const beside = `10 million: ${show(usual[row])}`;
    printRow({ work, rollcall: show(large[row]), beside, result: large[row] / usual[row] });
  }
}
