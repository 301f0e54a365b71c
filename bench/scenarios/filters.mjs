import assert from 'node:assert/strict';
import { DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { setPlans } from '../support/plans.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const FILTER = { trait: 'plan', in: ['2'] };

export const title = 'Reports with a trait filter, 10 million ids';

const REPORTS = {
  'Active users by day': ['active', {}],
  'Active users by week': ['active', { period: 'week' }],
  'Active users, `window=7`': ['active', { window: 7 }],
  Lifecycle: ['lifecycle', {}],
  '30 x 30 retention': ['retention', {}],
  Stickiness: ['stickiness', {}],
};

const countsIn = (reply) =>
  [...JSON.stringify(reply).matchAll(/"(?:count|new|returning|resurrected|dormant)":(\d+)/g)].map(
    ([, count]) => Number(count),
  );

export async function run(stage) {
  const { api } = await stage.serve({ CACHE_MB: 0 });
  await loadBitmaps(
    { redis: stage.redis, api },
    { ids: USUAL_IDS, days: numbersBelow(DAYS), layout: 'flat' },
  );
  await setPlans(api, numbersBelow(USUAL_IDS));
  await settle(api);

  for (const [work, [name, query]] of Object.entries(REPORTS)) {
    const [plainTimes, filteredTimes] = [[], []];
    for (const { range } of WINDOWS) {
      const ask = (more) => timed(() => api.get(`/v1/reports/${name}`, { ...query, ...range, ...more }));
      const plain = await ask({});
      const filtered = await ask({ filter: JSON.stringify(FILTER) });
      const others = countsIn((await ask({ filter: JSON.stringify({ not: FILTER }) })).answer);
      const own = countsIn(filtered.answer);
      assert.ok(own[0] > 0 && others[0] > 0);
      assert.deepEqual(
        own.map((count, index) => count + others[index]),
        countsIn(plain.answer),
      );
      plainTimes.push(plain.ms);
      filteredTimes.push(filtered.ms);
    }
    const [time, other] = [median(filteredTimes.slice(1)), median(plainTimes.slice(1))];
    printRow({ work, rollcall: ms(time), beside: `Without: ${ms(other)}`, result: time / other });
  }
}
