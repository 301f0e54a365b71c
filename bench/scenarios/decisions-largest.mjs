import assert from 'node:assert/strict';
import { LIMITS } from '../../dist/config/limits.js';
import { dateOf, DAYS, keyOf, numbersBelow, USUAL_IDS, windowFrom } from '../support/days.mjs';
import { importCsv, loadBitmaps, settle } from '../support/loading.mjs';
import { latenciesDuring, pacedLatencies } from '../support/paced-visits.mjs';
import { loadSparse, PACKING } from '../support/sparse.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { percentile } from '../support/timing.mjs';
import { loadTrait } from '../support/trait-loading.mjs';

const lastDays = (length) => windowFrom(DAYS - length, length);
const firstDays = (length) => windowFrom(HISTORY.days[0], length).range;
const HISTORY = lastDays(380);
const STEPS = ['view', ...numbersBelow(LIMITS.funnelSteps - 1).map((index) => `step${index}`)];
const ARM = {
  name: 'arm',
  values: numbersBelow(LIMITS.experimentArms),
  indexOf: (id) => (Math.imul(id, 0x9e3779b1) >>> 16) % LIMITS.experimentArms,
};
/** With one early day, signals read just these days of each event. Most first-timers came on them. */
const SIGNAL_DAYS = windowFrom(HISTORY.days[0], 40);
const SIGNAL_EVENTS = Math.min(LIMITS.events, Math.floor(LIMITS.signalDays / SIGNAL_DAYS.days.length));
const RARE_EVENTS = numbersBelow(SIGNAL_EVENTS - STEPS.length).map((index) => `rare${index}`);

export const title = 'The largest experiments, signals and funnels, 10 million ids';

/** As long a range as the limit allows. */
function funnelOf(within) {
  const days = Math.floor(LIMITS.attemptDays / within / (STEPS.length - 1));
  return { ...firstDays(days), steps: STEPS, within };
}

const FUNNEL = funnelOf(Math.ceil(LIMITS.attemptDays / (STEPS.length - 1) / 366));
const BOTH = { attempts: 'any', timing: true };
const LONGEST = lastDays(LIMITS.rangeDays).range;
const report = (name, query) => (api) => api.get(`/v1/reports/${name}`, query);

const QUESTIONS = {
  'A funnel of 10 steps, `attempts=any`': report('funnel', { ...FUNNEL, attempts: 'any' }),
  'The same with `timing` in its place': report('funnel', { ...FUNNEL, timing: true }),
  'With both': report('funnel', { ...FUNNEL, ...BOTH }),
  'With both, `within=366`, by 50 values': report('funnel', {
    ...funnelOf(LIMITS.countedDays),
    ...BOTH,
    by: ARM.name,
    groups: LIMITS.reportGroups,
  }),
  '`after`, over 3,660 days': (api) =>
    api.post('/v1/segments/count', {
      segment: { after: LONGEST, did: STEPS[1], days: [0, 6] },
    }),
  'An experiment of 50 arms, over 3,660 days': report('experiment', {
    ...LONGEST,
    by: ARM.name,
    goal: STEPS[1],
  }),
  [`Signals over ${SIGNAL_EVENTS} events and 40 days`]: report('signals', {
    ...SIGNAL_DAYS.range,
    earlyDays: 1,
  }),
  'Signals over 10 events and a year': report('signals', { ...HISTORY.range, events: STEPS.slice(1) }),
  'Retention of 120 days, `periods=366`, `mode=onOrAfter`': report('retention', {
    ...firstDays(LIMITS.cohorts),
    periods: LIMITS.daysAfter,
    mode: 'onOrAfter',
  }),
  'Stickiness of seven years, by week': report('stickiness', {
    ...lastDays(365 * 7).range,
    event: STEPS[1],
    period: 'week',
  }),
  'Stickiness of ten years, by month': report('stickiness', {
    ...lastDays(119 * 30).range,
    event: STEPS[1],
    period: 'month',
  }),
};

/** The answers are checked against one another, since no peer is fast enough. */
function checkAgreement([any, timing, both, byArm, after, experiment, signals, , , weeks, months]) {
  const sumOf = (items, field = 'count') => items.reduce((sum, item) => sum + item[field], 0);
  assert.deepEqual(any.steps, both.steps);
  for (const { steps, daysToConvert } of [timing, both, byArm]) {
    assert.equal(sumOf(daysToConvert), steps.at(-1).count);
  }
  assert.ok(any.steps.at(-1).count > timing.steps.at(-1).count);
  const converted = sumOf(experiment.arms, 'converted');
  assert.ok(converted > 0 && converted <= after.count);
  assert.equal(signals.signals.length, SIGNAL_EVENTS - 1);
  assert.equal(sumOf(weeks.buckets), sumOf(months.buckets));
}

/** Gives each event one visit on each of the days, so that Rollcall knows it. */
function register(api, events, days) {
  const rows = events.flatMap((event) => days.map((day) => `0,${dateOf(day)},${event}\n`));
  return importCsv(api, `user_id,date,event\n${rows.join('')}`);
}

/** One event with 0.1% a day is packed, and the others are copies of it. */
async function loadRareEvents(stage) {
  const [first, ...others] = RARE_EVENTS;
  const { api, stop } = await stage.serve({ ...PACKING, ADOPT_EVENTS: first });
  await loadSparse(stage.redis, { event: first, ids: USUAL_IDS, share: 0.001, days: SIGNAL_DAYS.days });
  await api.post('/v1/rollups/run');
  await register(api, others, [DAYS]);
  await stop();
  for (const event of others) {
    for (const family of ['packed', 'packed-days']) {
      assert.ok(await stage.redis.copy(`rollcall:${family}:${first}`, `rollcall:${family}:${event}`));
    }
  }
}

/** Each later step has the days of the first, in another order. */
async function load(stage) {
  await loadRareEvents(stage);
  const { api, stop } = await stage.serve();
  const store = { redis: stage.redis, api };
  const { days } = HISTORY;
  await loadBitmaps(store, { ids: USUAL_IDS, days, layout: 'flat' });
  await register(api, STEPS.slice(1), days);
  for (const [step, event] of [...STEPS.entries()].slice(1)) {
    for (const [index, day] of days.entries()) {
      await stage.redis.copy(keyOf(days[(index + 37 * step) % days.length]), keyOf(day, event), 'REPLACE');
    }
  }
  await loadTrait(store, ARM, { ids: USUAL_IDS, layout: 'flat' });
  await settle(api);
  await stop();
}

const waitsOf = (latencies) => `${ms(percentile(latencies, 0.99))}, longest ${ms(Math.max(...latencies))}`;

export async function run(stage) {
  await load(stage);
  const { api, stop } = await stage.serve({ CACHE_MB: 256 });
  await settle(api);
  await pacedLatencies(api);
  printRow({ work: 'Idle', beside: `99th percentile of visits: ${waitsOf(await pacedLatencies(api))}` });
  const answers = [];
  for (const [work, ask] of Object.entries(QUESTIONS)) {
    const { answer, latencies, ms: time } = await latenciesDuring(api, () => ask(api));
    printRow({ work, rollcall: ms(time), beside: waitsOf(latencies) });
    answers.push(answer);
  }
  checkAgreement(answers);
  printRow({ work: "The service's peak memory", rollcall: megabytes(await stop()) });
}
