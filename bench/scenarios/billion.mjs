import assert from 'node:assert/strict';
import { WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle, storedBytes } from '../support/loading.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { answersFor } from '../support/reference.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { timed } from '../support/timing.mjs';

const IDS = 1_000_000_000;

export const title = 'A billion ids, sharded';

export async function run(stage) {
  const window = WINDOWS.at(-1);
  const expected = answersFor(IDS, window.days, window);
  const { api, stop } = await stage.serve({ LAYOUT: 'sharded' });
  await loadBitmaps({ redis: stage.redis, api }, { ids: IDS, days: window.days, layout: 'sharded' });
  await settle(api);

  for (const question of ['users', 'retention', 'stickiness']) {
    const { answer, ms: took } = await timed(() => QUESTIONS[question].ask(api, window));
    assert.deepEqual(answer, expected[question]);
    printRow({ work: QUESTIONS[question].work, rollcall: ms(took) });
  }
  const run = await timed(() => api.post('/v1/rollups/run'));
  printRow({ work: '`POST /v1/rollups/run`', rollcall: ms(run.ms) });
  const read = await timed(() => api.get('/v1/rollups/month_loginOnce'));
  assert.equal(read.answer.count, expected.users);
  printRow({
    work: `\`month_loginOnce\`: ${expected.users.toLocaleString('en')} users`,
    rollcall: ms(read.ms),
  });

  const bytes = await storedBytes(stage.redis);
  const bits = (bytes * 8) / IDS / window.days.length;
  printRow({ work: 'Redis memory', rollcall: megabytes(bytes), result: bits, unit: ' bits' });
  printRow({ work: "The service's peak memory", rollcall: megabytes(await stop()) });
}
