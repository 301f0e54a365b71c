import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, DAYS, keyOf, numbersBelow } from '../support/days.mjs';
import { onStage } from '../support/stage.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const YEAR = numbersBelow(365).map((age) => DAYS - 1 - age);
const SUMMARIES_PER_EVENT = Math.floor((YEAR.length - 7) / 30);
const KEY_BYTES = 128;
const RUNS = 3;
/** The first byte's users did everything on every day, and the second's did each event on one day in ten. */
const [EVERYWHERE, USUAL] = [0, 8];

export const title = 'A thousand events of 365 days, beside one SCAN of all keys and a GETBIT on each';

const nameOf = (index) => (index === 0 ? 'view' : `event${index}`);
const isUsual = (index, day) => (index + day + 1_000) % 10 === 0;
const medianTime = async (work, runs = RUNS) => {
  const times = [];
  for (const run of numbersBelow(runs)) times.push((await timed(() => work(run))).ms);
  return median(times);
};

/** One visit makes each event Rollcall's, and a run takes in the keys that go straight to Redis. */
async function load(stage, events) {
  const { api, stop } = await stage.serve();
  for (const index of numbersBelow(events)) {
    await api.record([EVERYWHERE], { event: nameOf(index), at: dateOf(YEAR[0]) });
    const bytesOn = (day) =>
      Buffer.from([0xff, isUsual(index, day) ? 0xff : 0, ...Array(KEY_BYTES - 2).fill(0x11)]);
    await stage.redis.mset(YEAR.flatMap((day) => [keyOf(day, nameOf(index)), bytesOn(day)]));
  }
  await api.post('/v1/rollups/run');
  while ((await stage.redis.keys('rollcall:summary:*')).length < events * SUMMARIES_PER_EVENT)
    await sleep(1_000);
  await stop();
}

async function floor({ redis }) {
  const getBits = await redis.script(
    'LOAD',
    "for _, key in ipairs(KEYS) do redis.call('GETBIT', key, 8) end",
  );
  for await (const keys of redis.scanStream({ match: 'user:*', count: 1_000 })) {
    await redis.evalsha(getBits, keys.length, keys);
  }
}

/** Until a visit is stored and today is counted. */
async function timeOfStart(stage) {
  const times = [];
  for (const run of numbersBelow(RUNS)) {
    const { answer: stop, ms } = await timed(async () => {
      const { api, stop } = await stage.serve();
      await api.record([500 + run]);
      assert.equal((await api.get('/v1/active/count')).count, run + 1);
      return stop;
    });
    times.push(ms);
    await stop();
  }
  return median(times);
}

/** The longest that the service's event loop was held up since the last call, with the 10 ms between two samples. */
async function longestPause(api) {
  const text = await (await api.send({ method: 'GET', path: '/metrics' })).text();
  return 1_000 * Number(/^nodejs_eventloop_lag_max_seconds (\S+)/m.exec(text)[1]);
}

function workOn(api, events) {
  const usualDays = numbersBelow(events).flatMap((index) => YEAR.filter((day) => isUsual(index, day))).length;
  const eventsOf = async (id) => (await api.get(`/v1/users/${id}/events`)).events.flatMap(({ days }) => days);
  const year = { event: '*', from: dateOf(YEAR.at(-1)), to: dateOf(YEAR[0]) };
  const everyone = 16 + 2 * (KEY_BYTES - 2);
  return {
    "One user's events": async () => assert.equal((await eventsOf(USUAL)).length, usualDays),
    'A profile with `*`': async () =>
      assert.equal((await api.get(`/v1/users/${USUAL}`, { event: '*' })).longestStreak, YEAR.length),
    'A run, with nothing changed': () => api.post('/v1/rollups/run'),
    '`/v1/storage`': async () => assert.equal((await api.get('/v1/storage')).events.length, events),
    'Users of `*` in a year': async () =>
      assert.equal((await api.get('/v1/active/count', year)).count, everyone),
    'Users of `*` in each month': () => api.get('/v1/reports/active', { ...year, period: 'month' }),
    'Users not seen in `*` for 30 days': () =>
      api.post('/v1/segments/count', { segment: { not: { event: '*', from: '-29d' } } }),
    'Erase one user': (run) => api.erase([USUAL + run]),
    'Erase a user who is in every key': (run) => api.erase([EVERYWHERE + run]),
  };
}

async function measure(stage, events) {
  const empty = await timeOfStart(stage);
  await stage.redis.flushall();
  await load(stage, events);
  const beside = ['The floor', await medianTime(() => floor(stage))];
  const rows = { 'A restart': { time: await timeOfStart(stage), beside: ['On an empty store', empty] } };

  const { api } = await stage.serve();
  await longestPause(api);
  const repair = await timed(() => api.get('/v1/events'));
  rows['The repair after it'] = { time: repair.ms, beside, pause: await longestPause(api) };

  const contains = (segment, expected) => async () =>
    assert.deepEqual((await api.post('/v1/segments/contains', { segment, userIds: [USUAL] })).contains, [
      expected,
    ]);
  const today = { from: 'today' };
  rows['`contains` with `not`'] = {
    time: await medianTime(contains({ not: today }, true), 101),
    beside: ['Without `not`', await medianTime(contains(today, false), 101)],
    pause: await longestPause(api),
  };
  for (const [name, work] of Object.entries(workOn(api, events))) {
    rows[name] = { time: await medianTime(work), beside, pause: await longestPause(api) };
  }
  assert.deepEqual((await api.get(`/v1/users/${USUAL}/events`)).events, []);
  return rows;
}

export async function run(stage) {
  const few = await onStage((small) => measure(small, 100));
  for (const [work, { time, beside, pause }] of Object.entries(await measure(stage, 1_000))) {
    const growth = `${(time / few[work].time).toFixed(1)}x that of 100 events`;
    printRow({
      work,
      rollcall: [ms(time), growth, ...(pause ? [`longest pause ${ms(pause)}`] : [])].join('; '),
      beside: `${beside[0]}: ${ms(beside[1])}`,
      result: time / beside[1],
    });
  }
}
