import assert from 'node:assert/strict';
import { DAILY_USERS_SQL, GROUPS_SQL, PEERS, UNIT_SQL } from '../support/account-sql.mjs';
import {
  ACCOUNT_QUESTIONS,
  ACCOUNT_WINDOWS,
  dailyCounts,
  filterOf,
  loadAccounts,
  ONE_ACCOUNT,
  ONE_COUNTRY,
  outdateKept,
} from '../support/accounts.mjs';
import { DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { settle } from '../support/loading.mjs';
import { ACCOUNT, COUNTRY } from '../support/members.mjs';
import { activeIds } from '../support/population.mjs';
import { retainedCounts } from '../support/questions.mjs';
import { SQL } from '../support/sql.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, race, timed } from '../support/timing.mjs';
import { loadTrait } from '../support/trait-loading.mjs';
import { Warehouse } from '../support/warehouse.mjs';

const SIZE = { ids: USUAL_IDS, layout: 'flat' };
const CACHE_MB = 256;
/** A race leaves out the first, so that a kept answer is timed from its third asking to its seventh. */
const REPEATS = Array(6).fill(ACCOUNT_WINDOWS.at(-1));

export const title = '100,000 accounts, 10 million ids';

const FILTERED = {
  'Active users by day': { ask: dailyCounts, read: DAILY_USERS_SQL.read, sqlOf: DAILY_USERS_SQL.forms.count },
  '30 x 30 retention': { ask: retainedCounts, read: SQL.retention.read, sqlOf: SQL.retention.forms.join },
};

async function timeFilters(apis, warehouse) {
  for (const [report, { ask, read, sqlOf }] of Object.entries(FILTERED)) {
    const rounds = [];
    for (const { range, days } of WINDOWS) {
      for (const one of [ONE_ACCOUNT, ONE_COUNTRY]) {
        const members = `(FROM view_by_day WHERE ${one.trait.name} = ${one.index})`;
        const expected = read(await warehouse.rows(sqlOf(members, days)), days);
        for (const [mode, api] of Object.entries(apis)) {
          const { answer, ms: took } = await timed(() => ask(api, { ...range, filter: filterOf(one) }));
          assert.deepEqual(answer, expected);
          if (days[0] > 0) rounds.push({ one, mode, took });
        }
      }
    }
    for (const mode of Object.keys(apis)) {
      const [time, other] = [ONE_ACCOUNT, ONE_COUNTRY].map((one) =>
        median(rounds.filter((round) => round.one === one && round.mode === mode).map(({ took }) => took)),
      );
      const [work, beside] = [`${report} of one account, ${mode}`, `One of 200 countries: ${ms(other)}`];
      printRow({ work, rollcall: ms(time), beside, result: time / other });
    }
  }
}

/** The fastest form of each peer, by its name. */
async function peersOf(warehouse, question) {
  const bestOf = async (sql) => (await warehouse.contenders(sql, ACCOUNT_WINDOWS[0])).best;
  if (question === 'groups') {
    const { name, ask } = await bestOf(GROUPS_SQL);
    return { [name]: ask };
  }
  const { read, forms } = UNIT_SQL[question];
  const peers = {};
  for (const [peer, rowsOf] of Object.entries(PEERS)) {
    const own = Object.entries(forms).map(([form, sqlOf]) => [
      form,
      (table, days) => sqlOf(rowsOf(table), days),
    ]);
    const { name, ask } = await bestOf({ read, forms: Object.fromEntries(own) });
    peers[`${name}, ${peer}`] = ask;
  }
  return peers;
}

async function timeQuestions(apis, warehouse) {
  for (const [question, { work, ask }] of Object.entries(ACCOUNT_QUESTIONS)) {
    await outdateKept(apis.kept, SIZE);
    const asker = (api) => (window) => ask(api, window);
    const own = { unkept: asker(apis.unkept), kept: asker(apis.kept) };
    const { unkept, kept, ...peers } = await race(ACCOUNT_WINDOWS, {
      ...own,
      ...(await peersOf(warehouse, question)),
    });
    const { kept: again } = await race(REPEATS, own);
    for (const [name, time] of Object.entries(peers)) {
      for (const [mode, took] of Object.entries({
        unkept,
        'kept, a new window': kept,
        'kept, again': again,
      })) {
        printRow({
          work: `${work}, ${mode}`,
          rollcall: ms(took),
          beside: `${name}: ${ms(time)}`,
          result: time / took,
        });
      }
    }
  }
}

export async function run(stage) {
  const { api } = await stage.serve();
  const store = { redis: stage.redis, api };
  await loadAccounts(store, SIZE);
  await loadTrait(store, COUNTRY, SIZE);
  const apis = { unkept: api, kept: (await stage.serve({ CACHE_MB })).api };
  const settled = settle(api);
  const warehouse = await Warehouse.open(stage.directory, [ACCOUNT.column, COUNTRY.column]);
  for (const day of numbersBelow(DAYS)) await warehouse.add(day, activeIds(USUAL_IDS, day));
  await warehouse.finishLoading();
  await warehouse.rows(
    `CREATE TABLE members AS SELECT user_id::INTEGER AS user_id, ${ACCOUNT.column} FROM range(${USUAL_IDS}) AS ids(user_id)`,
  );
  await settled;

  await timeFilters(apis, warehouse);
  await timeQuestions(apis, warehouse);
  warehouse.close();
}
