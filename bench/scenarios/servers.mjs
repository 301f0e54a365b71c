// The questions whose time depends most on the server. With OTHER_BUILD, the folder of another built checkout
// of Rollcall, that one answers each question in turn with this one.
import assert from 'node:assert/strict';
import { dateOf, DAYS, numbersBelow, USUAL_IDS, WINDOW_DAYS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { countActive } from '../support/plain-recipe.mjs';
import { setPlans } from '../support/plans.mjs';
import { BLOCK_IDS, idsIn, visitsOf } from '../support/population.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, race, timed } from '../support/timing.mjs';

const { OTHER_BUILD } = process.env;
const FILTER = { trait: 'plan', in: ['2'] };
const WARM_UP_REQUESTS = 300;
const LOOKUPS = 1_000;
/** These questions are short, so each window is asked three times. */
const ASKED = [...WINDOWS, ...WINDOWS, ...WINDOWS];

export const title = 'Questions that depend on the server, 10 million ids';

const report =
  (name, query = {}) =>
  async (api, { range }) => {
    const { points, buckets, cohorts } = await api.get(`/v1/reports/${name}`, { ...query, ...range });
    const rows = points ?? buckets ?? cohorts.flatMap(({ retained }) => retained);
    return rows.flatMap((row) => row.count ?? [row.new, row.returning, row.resurrected, row.dormant]);
  };

const QUESTIONS = {
  users: ['Users in 30 days', async (api, { range }) => (await api.get('/v1/active/count', range)).count],
  daily: ['Active users by day', report('active')],
  filtered: ['The same with a trait filter', report('active', { filter: JSON.stringify(FILTER) })],
  rolling: ['Active users, `window=30`', report('active', { window: WINDOW_DAYS })],
  lifecycle: ['Lifecycle', report('lifecycle')],
  stickiness: ['Stickiness', report('stickiness')],
  retention: ['30 x 30 retention', report('retention')],
};

const ask = (name, api, window) => QUESTIONS[name][1](api, window);

async function load(stage, api) {
  // The first rolling window begins 29 days before the first day that is asked about.
  const days = numbersBelow(DAYS + WINDOW_DAYS).map((index) => index - WINDOW_DAYS);
  const lastBlock = USUAL_IDS / BLOCK_IDS - 1;
  // A day's highest id gives its key the length that visits would.
  for (const day of days)
    await api.record([...idsIn(lastBlock, visitsOf(lastBlock, day))].slice(-1), { at: dateOf(day) });
  await loadBitmaps({ redis: stage.redis, api }, { ids: USUAL_IDS, days, layout: 'flat' });
  await setPlans(api, numbersBelow(USUAL_IDS));
  await settle(api);
}

/** Checks the reports against bare commands, and against one another. */
async function check(redis, api, window) {
  const bare = (last, length) => countActive(redis, { days: numbersBelow(length).map((age) => last - age) });
  const [daily, filtered] = [await ask('daily', api, window), await ask('filtered', api, window)];
  const others = await report('active', { filter: JSON.stringify({ not: FILTER }) })(api, window);
  const [rolling, lifecycle] = [await ask('rolling', api, window), await ask('lifecycle', api, window)];
  for (const [index, day] of window.days.entries()) {
    const [fresh, returning, resurrected, dormant] = lifecycle.slice(4 * index);
    assert.equal(daily[index], await bare(day, 1));
    assert.ok(filtered[index] > 0 && others[index] > 0);
    assert.equal(filtered[index] + others[index], daily[index]);
    assert.equal(rolling[index], await bare(day, WINDOW_DAYS));
    assert.equal(fresh + returning + resurrected, daily[index]);
    assert.equal(dormant + daily[index], await bare(day, 2));
  }
}

export async function run(stage) {
  // The other build writes the store, since it may be too old to open this one's.
  const other = OTHER_BUILD && (await stage.serve({}, OTHER_BUILD)).api;
  if (other) await load(stage, other);
  const { api } = await stage.serve();
  if (!other) await load(stage, api);
  await check(stage.redis, api, WINDOWS[0]);
  await measure(stage.redis, api, other);
}

export async function measure(redis, api, other) {
  // A running service has compiled its code.
  for (const request of numbersBelow(WARM_UP_REQUESTS)) {
    const name = Object.keys(QUESTIONS)[request % 3];
    for (const service of other ? [api, other] : [api])
      await ask(name, service, WINDOWS[request % WINDOWS.length]);
  }
  const print = (work, time, name, beside) =>
    printRow({ work, rollcall: ms(time), beside: `${name}: ${ms(beside)}`, result: time / beside });

  const lookups = [];
  for (const id of numbersBelow(LOOKUPS))
    lookups.push((await timed(() => api.get(`/v1/users/${id}/days/${dateOf(0)}`))).ms);
  const users = await race(ASKED, {
    rollcall: (window) => ask('users', api, window),
    bare: (window) => countActive(redis, window),
  });
  const floor = `One BITOP and BITCOUNT (${ms(users.bare)}) and a one-user lookup (${ms(median(lookups))})`;
  print(QUESTIONS.users[0], users.rollcall, floor, users.bare + median(lookups));

  const lengthOf = (name) => async (window) => (await ask(name, api, window)).length;
  const { daily, filtered } = await race(ASKED, { daily: lengthOf('daily'), filtered: lengthOf('filtered') });
  print('Active users by day, with a trait filter', filtered, 'Without', daily);

  for (const [name, [work]] of Object.entries(QUESTIONS)) {
    const times = await race(ASKED, {
      rollcall: (window) => ask(name, api, window),
      ...(other && { other: (window) => ask(name, other, window) }),
    });
    if (other) print(work, times.rollcall, 'The other build', times.other);
    else printRow({ work, rollcall: ms(times.rollcall) });
  }
}
