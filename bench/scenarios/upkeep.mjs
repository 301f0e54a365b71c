import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, DAYS, numbersBelow } from '../support/days.mjs';
import { loadHistory } from '../support/loading.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const HISTORY = { events: 20, days: 1_095, ids: 100_000 };
/** For each event, one for each 30 days that are over a week old. */
const SUMMARIES = HISTORY.events * Math.floor((HISTORY.days - 7) / 30);
const ASKINGS = 15;

export const title = '`not` after work that changes little or nothing';

/** Nobody came today, so this is everyone. */
async function timeOfNot(api, everyone) {
  const times = [];
  while (times.length < ASKINGS) {
    const { answer, ms } = await timed(() =>
      api.post('/v1/segments/count', { segment: { not: { from: 'today' } } }),
    );
    assert.equal(answer.count, everyone);
    times.push(ms);
  }
  return median(times);
}

export async function run(stage) {
  const { redis } = stage;
  const loader = await stage.serve();
  await loadHistory({ redis, api: loader.api }, HISTORY);
  await loader.api.post('/v1/rollups/run');
  while ((await redis.keys('rollcall:summary:*')).length < SUMMARIES) await sleep(500);
  await loader.stop();

  const { api } = await stage.serve();
  await timeOfNot(api, HISTORY.ids);
  const before = await timeOfNot(api, HISTORY.ids);

  const oldVisit = { userId: 5_000, event: 'event0', at: dateOf(DAYS - HISTORY.days) };
  for (const [name, work, everyone] of [
    ['a repeated visit of three years ago', () => api.post('/v1/logins', oldVisit), HISTORY.ids],
    ['a run', () => api.post('/v1/rollups/run'), HISTORY.ids],
    ['an erasure of an unknown id', () => api.erase([HISTORY.ids]), HISTORY.ids],
    ['an erasure of ten users', () => api.erase(numbersBelow(10)), HISTORY.ids - 10],
  ]) {
    const done = await timed(work);
    const after = await timeOfNot(api, everyone);
    printRow({
      work: `After ${name}, which took ${ms(done.ms)}`,
      rollcall: ms(after),
      beside: `Before: ${ms(before)}`,
      result: after / before,
    });
  }
}
