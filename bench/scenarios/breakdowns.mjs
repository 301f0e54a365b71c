import { dateOf, DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { settle } from '../support/loading.mjs';
import { PLAN_COLUMN, setPlans } from '../support/plans.mjs';
import { activeIds, randomBits } from '../support/population.mjs';
import { FUNNEL_DAYS, SEGMENT_SQL, STREAK_DAYS } from '../support/segment-sql.mjs';
import { ms, printRow } from '../support/table.mjs';
import { race } from '../support/timing.mjs';
import { Warehouse } from '../support/warehouse.mjs';

/** One visit in so many has each event. */
const RARITY = { view: 1, cart: 4, purchase: 16 };
/** Those whose funnels have ended. */
const ENDED_WINDOWS = WINDOWS.slice(0, 1 - FUNNEL_DAYS);

export const title = 'Breakdowns, funnels and streaks, 10 million ids';

const countsOf = (items) => items.map(({ count }) => count);

const QUESTIONS = {
  retentionByPlan: {
    work: '30 x 30 retention by 5 values',
    ask: async (api, range) => {
      const { breakdown } = await api.get('/v1/reports/retention', { ...range, by: 'plan' });
      return breakdown
        .toSorted((a, b) => a.value - b.value)
        .map(({ cohorts }) => cohorts.map(({ retained }) => countsOf(retained)));
    },
  },
  funnel: {
    work: 'A 3-step funnel over 30 days',
    ask: async (api, range) => {
      const query = { ...range, steps: Object.keys(RARITY), within: FUNNEL_DAYS };
      return countsOf((await api.get('/v1/reports/funnel', query)).steps);
    },
  },
  streak: {
    work: 'A 7-day streak in 30 days',
    ask: async (api, range) =>
      (await api.get('/v1/active/count', { ...range, minStreak: STREAK_DAYS })).count,
  },
};

export async function run(stage) {
  const { api } = await stage.serve({ CACHE_MB: 0 });
  const warehouse = await Warehouse.open(stage.directory, [PLAN_COLUMN]);
  for (const day of numbersBelow(DAYS)) {
    const [visitors, random] = [activeIds(USUAL_IDS, day), randomBits(day)];
    for (const [event, rarity] of Object.entries(RARITY)) {
      const ids = visitors.filter(() => (random() >>> 0) % rarity === 0);
      await Promise.all([api.record(ids, { at: dateOf(day), event }), warehouse.add(day, ids, event)]);
    }
  }
  await setPlans(api, numbersBelow(USUAL_IDS));
  await Promise.all([warehouse.finishLoading(), settle(api)]);

  for (const [question, { work, ask }] of Object.entries(QUESTIONS)) {
    const { best } = await warehouse.contenders(SEGMENT_SQL[question], ENDED_WINDOWS[0]);
    const { rollcall, peer } = await race(ENDED_WINDOWS, {
      rollcall: ({ range }) => ask(api, range),
      peer: best.ask,
    });
    printRow({ work, rollcall: ms(rollcall), beside: `${best.name}: ${ms(peer)}`, result: peer / rollcall });
  }
  warehouse.close();
}
