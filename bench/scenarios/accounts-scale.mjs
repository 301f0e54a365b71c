import assert from 'node:assert/strict';
import { accountAnswersFor } from '../support/account-reference.mjs';
import {
  ACCOUNT_QUESTIONS,
  ACCOUNT_WINDOWS,
  allGroups,
  dailyCounts,
  filterOf,
  loadAccounts,
  ONE_ACCOUNT,
  outdateKept,
} from '../support/accounts.mjs';
import { USUAL_IDS } from '../support/days.mjs';
import { settle } from '../support/loading.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const SIZES = [
  { ids: USUAL_IDS, layout: 'flat' },
  { ids: 10 * USUAL_IDS, layout: 'sharded' },
];
const CACHE_MBS = [0, 256];
const ALLOWED_BESIDE_CACHE = 300e6;

export const title = '100,000 accounts, 100 million ids, sharded';

const QUESTIONS = {
  ...ACCOUNT_QUESTIONS,
  allGroups: { work: 'The whole CSV of users per account', ask: allGroups },
  filtered: {
    work: 'Active users by day of one account',
    ask: (api, { range }) => dailyCounts(api, { ...range, filter: filterOf(ONE_ACCOUNT) }),
  },
};

/** Fills a database of its own. Returns the right answers, and the way to start a service on it. */
async function prepare(stage, size, database) {
  const settings = { LAYOUT: size.layout, REDIS_URL: `${stage.redisUrl}/${database}` };
  const { api, stop } = await stage.serve(settings);
  await stage.redis.select(database);
  await loadAccounts({ redis: stage.redis, api }, size);
  const expected = accountAnswersFor(size.ids, ACCOUNT_WINDOWS);
  await settle(api);
  await stop();
  return { expected, serve: (CACHE_MB) => stage.serve({ ...settings, CACHE_MB }) };
}

async function timeQuestions(stores, cacheMb) {
  const services = [];
  for (const { serve } of stores) services.push(await serve(cacheMb));
  // A service that has just started repairs the store and warms its cache.
  await Promise.all(services.map(({ api }) => settle(api)));
  for (const [question, { work, ask }] of Object.entries(QUESTIONS)) {
    for (const [index, { api }] of services.entries()) await outdateKept(api, SIZES[index]);
    const times = stores.map(() => []);
    for (const [round, window] of ACCOUNT_WINDOWS.entries()) {
      for (const [index, { api }] of services.entries()) {
        const { answer, ms: took } = await timed(() => ask(api, window));
        assert.deepEqual(answer, stores[index].expected[round][question]);
        if (round > 0) times[index].push(took);
        // A second asking is kept, so the cache is full when the memory is read.
        if (cacheMb > 0) assert.deepEqual(await ask(api, window), answer);
      }
    }
    const [other, time] = times.map(median);
    const beside = `10 million, flat: ${ms(other)}`;
    printRow({ work: `${work}, CACHE_MB=${cacheMb}`, rollcall: ms(time), beside, result: time / other });
  }
  const [, peak] = await Promise.all(services.map(({ stop }) => stop()));
  const allowed = cacheMb * 1e6 + ALLOWED_BESIDE_CACHE;
  printRow({
    work: `The service's peak memory, CACHE_MB=${cacheMb}`,
    rollcall: megabytes(peak),
    beside: `CACHE_MB and 300 MB: ${megabytes(allowed)}`,
    result: peak / allowed,
  });
}

export async function run(stage) {
  const stores = [];
  for (const [database, size] of SIZES.entries()) stores.push(await prepare(stage, size, database));
  for (const cacheMb of CACHE_MBS) await timeQuestions(stores, cacheMb);
}
