import assert from 'node:assert/strict';
import { dateOf, DAYS, numbersBelow, scatteredId, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { BLOCK_IDS, blocksOf } from '../support/population.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { median, race, timed } from '../support/timing.mjs';

const LARGE_IDS = 10 * USUAL_IDS;
const CACHE_MBS = [1024, 256];
const TODAY = DAYS;
/** The first asking keeps the counts, and the second the bitmaps. */
const UNTIMED_ROUNDS = 2;
const ROUNDS = 5;
/** Visits in each shard: those before each question, and an hour's worth of its 100,000 a day. */
const [FEW_VISITS, MANY_VISITS] = [20, 4_000];
const LOOKUPS = 1_000;

export const title = 'Kept answers, 100 million ids';

const QUESTIONS = {
  'Users in 30 days': ['active/count'],
  DAU: ['reports/active'],
  'Rolling MAU': ['reports/active', { window: 30 }],
  Lifecycle: ['reports/lifecycle'],
  Retention: ['reports/retention'],
  Stickiness: ['reports/stickiness'],
};

const ask = (api, [path, query], range) => api.get(`/v1/${path}`, { ...query, ...range });
const daysUpTo = (last, length = 30) => ({ from: dateOf(last - length + 1), to: dateOf(last) });
const geometricMean = (values) => values.reduce((product, value) => product * value) ** (1 / values.length);

/** The median time of each question in each service. The questions take turns, as they do in a dashboard. */
async function timeRepeats(apis, range, recordVisits) {
  const times = Object.values(QUESTIONS).map(() => apis.map(() => []));
  for (let round = -UNTIMED_ROUNDS; round < ROUNDS; round++) {
    for (const [row, question] of Object.values(QUESTIONS).entries()) {
      await recordVisits();
      let agreed;
      for (const [column, api] of apis.entries()) {
        const { answer, ms: took } = await timed(() => ask(api, question, range));
        assert.deepEqual(answer, (agreed ??= answer));
        if (round >= 0) times[row][column].push(took);
      }
    }
  }
  return times.map((row) => row.map(median));
}

function printRepeats(ending, times) {
  for (const [index, size] of CACHE_MBS.entries()) {
    const gains = Object.keys(QUESTIONS).map((name, row) => {
      const [unkept, kept] = [times[row][0], times[row][index + 1]];
      const work = `${name}, ending ${ending}, kept in ${size} MB`;
      printRow({ work, rollcall: ms(kept), beside: `Unkept: ${ms(unkept)}`, result: unkept / kept });
      return unkept / kept;
    });
    printRow({ work: `Their geometric mean`, result: geometricMean(gains) });
  }
}

/** The long reports beside the kept DAU, in the default cache. */
function printBesideDau(times, after) {
  const timeOf = (name) => times[Object.keys(QUESTIONS).indexOf(name)].at(-1);
  for (const name of ['Retention', 'Stickiness']) {
    const [work, beside] = [`${name}, ending today, kept, ${after}`, `Kept DAU: ${ms(timeOf('DAU'))}`];
    printRow({ work, rollcall: ms(timeOf(name)), beside, result: timeOf(name) / timeOf('DAU') });
  }
}

async function timeNewQuestions([unkept, kept]) {
  // Warming and the repeats have asked about 30 days, and so about none of these.
  const ranges = {
    finished: numbersBelow(8).map((index) => daysUpTo(TODAY - 2 - index, 29)),
    'ending today': [33, 27, 32, 28, 31, 29].map((length) => daysUpTo(TODAY, length)),
  };
  for (const name of ['Users in 30 days', 'Retention', 'Stickiness']) {
    for (const [kind, some] of Object.entries(ranges)) {
      const asker = (api) => (range) => ask(api, QUESTIONS[name], range);
      const times = await race(some, { kept: asker(kept), unkept: asker(unkept) });
      const [work, beside] = [`${name}, ${kind}, never asked before`, `Unkept: ${ms(times.unkept)}`];
      printRow({ work, rollcall: ms(times.kept), beside, result: times.kept / times.unkept });
    }
  }
}

async function timeBesideLookup(stage) {
  const { api, stop } = await stage.serve({ CACHE_MB: 256 });
  await loadBitmaps({ redis: stage.redis, api }, { ids: USUAL_IDS, days: WINDOWS[0].days, layout: 'flat' });
  const [counts, lookups] = [[], []];
  for (const id of numbersBelow(2 * LOOKUPS)) {
    counts.push((await timed(() => api.get('/v1/active/count', WINDOWS[0].range))).ms);
    lookups.push((await timed(() => api.get(`/v1/users/${id}/days/${dateOf(0)}`))).ms);
  }
  const [count, lookup] = [counts, lookups].map((times) => median(times.slice(LOOKUPS)));
  const work = '10 million, flat: users in 30 finished days, kept';
  printRow({ work, rollcall: ms(count), beside: `One-user lookup: ${ms(lookup)}`, result: count / lookup });
  await stop();
  await stage.redis.flushall('SYNC');
}

export async function run(stage) {
  await timeBesideLookup(stage);

  const services = [await stage.serve({ LAYOUT: 'sharded' })];
  const [{ api }] = services;
  await loadBitmaps(
    { redis: stage.redis, api },
    { ids: LARGE_IDS, days: numbersBelow(TODAY + 1), layout: 'sharded' },
  );
  for (const size of CACHE_MBS) services.push(await stage.serve({ LAYOUT: 'sharded', CACHE_MB: size }));
  await settle(api);
  const apis = services.map((service) => service.api);

  // Few of the ids are active already, so each batch changes every shard. They are scattered, which costs most.
  let next = 0;
  const recordVisits = (count = FEW_VISITS) => {
    const bits = numbersBelow(count).map(() => scatteredId(next++) % BLOCK_IDS);
    return api.record(blocksOf(LARGE_IDS).flatMap((block) => bits.map((bit) => block * BLOCK_IDS + bit)));
  };
  const times = await timeRepeats(apis, daysUpTo(TODAY), recordVisits);
  printRepeats('today', times);
  printBesideDau(times, 'amid visits');
  // Each question is asked once in a round, and so meets the visits of all its turns.
  const inHour = () => recordVisits(Math.ceil(MANY_VISITS / Object.keys(QUESTIONS).length));
  printBesideDau(await timeRepeats(apis, daysUpTo(TODAY), inHour), "after an hour's visits");
  printRepeats('yesterday', await timeRepeats(apis, daysUpTo(TODAY - 1), recordVisits));
  await timeNewQuestions(apis);

  // Each of these has 100 MB of bitmaps, so the caches fill and turn over.
  for (const length of [34, 34, 35, 35, 36, 36, 37, 37, 38, 38]) {
    await recordVisits();
    for (const kept of apis.slice(1)) await ask(kept, QUESTIONS.Retention, daysUpTo(TODAY, length));
  }
  for (const [index, size] of [0, ...CACHE_MBS].entries()) {
    printRow({
      work: `The service's peak memory, CACHE_MB=${size}`,
      rollcall: megabytes(await services[index].stop()),
    });
  }
}
