import assert from 'node:assert/strict';
import { DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { answersFor } from '../support/reference.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const LARGE_IDS = 100_000_000;
const SLOWLOG_FROM_MS = 0.2;

export const title = '100 million ids, sharded';

export async function run(stage) {
  const { redis } = stage;
  const days = numbersBelow(DAYS);
  const sizes = [];
  for (const [ids, layout] of [
    [USUAL_IDS, 'flat'],
    [LARGE_IDS, 'sharded'],
  ]) {
    const { api } = await stage.serve({ LAYOUT: layout, REDIS_URL: `${stage.redisUrl}/${sizes.length}` });
    await redis.select(sizes.length);
    await loadBitmaps({ redis, api }, { ids, days, layout });
    await settle(api);
    sizes.push({ api, expected: WINDOWS.map((window) => answersFor(ids, days, window)) });
  }
  await redis.config('SET', 'slowlog-log-slower-than', SLOWLOG_FROM_MS * 1000, 'slowlog-max-len', 100_000);

  let longestMs = SLOWLOG_FROM_MS;
  const [usual, large] = sizes;
  async function watched(work) {
    await redis.slowlog('RESET');
    const result = await work();
    for (const [, , micros] of await redis.slowlog('GET', -1)) longestMs = Math.max(longestMs, micros / 1000);
    return result;
  }
  for (const question of ['users', 'retention', 'stickiness']) {
    const { work, ask } = QUESTIONS[question];
    const timeOn = async ({ api, expected }, round) => {
      const { answer, ms: took } = await timed(() => ask(api, WINDOWS[round]));
      assert.deepEqual(answer, expected[round][question]);
      return took;
    };
    const [small, big] = [[], []];
    for (const round of WINDOWS.keys()) {
      small.push(await timeOn(usual, round));
      big.push(await watched(() => timeOn(large, round)));
    }
    const [time, other] = [median(big.slice(1)), median(small.slice(1))];
    const beside = `10 million, flat: ${ms(other)}`;
    printRow({ work, rollcall: ms(time), beside, result: time / other });
  }
  const rollups = await watched(() => timed(() => large.api.post('/v1/rollups/run')));
  printRow({ work: '`POST /v1/rollups/run`', rollcall: ms(rollups.ms) });
  printRow({ work: 'Longest Redis command of all these', result: longestMs, unit: ' ms' });
}
