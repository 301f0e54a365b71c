// What the benchmark asks Rollcall about accounts, and the store that it asks.
import { DAYS, numbersBelow, WINDOWS } from './days.mjs';
import { loadBitmaps } from './loading.mjs';
import { ACCOUNT, COUNTRY } from './members.mjs';
import { BLOCK_IDS, blocksOf } from './population.mjs';
import { retainedCounts } from './questions.mjs';
import { loadTrait } from './trait-loading.mjs';

export const PAGE = 50;
/** Fewer than usual, since DuckDB takes seconds for each. */
export const ACCOUNT_WINDOWS = WINDOWS.slice(-6);

/** An account of about 400 users in 10 million, and a country. */
export const ONE_ACCOUNT = { trait: ACCOUNT, index: 2_000 };
export const ONE_COUNTRY = { trait: COUNTRY, index: 100 };

export const filterOf = ({ trait, index }) =>
  JSON.stringify({ trait: trait.name, in: [trait.values[index]] });

export async function dailyCounts(api, query) {
  return (await api.get('/v1/reports/active', query)).points.map(({ count }) => count);
}

const unit = ACCOUNT.name;

export const ACCOUNT_QUESTIONS = {
  daily: {
    work: 'Active accounts on each of 30 days',
    ask: (api, { range }) => dailyCounts(api, { ...range, unit }),
  },
  activeRetention: {
    work: '30 x 30 retention, active accounts',
    ask: (api, { range }) => retainedCounts(api, { ...range, unit, cohort: 'active' }),
  },
  retention: {
    work: '30 x 30 retention, new accounts',
    ask: (api, { range }) => retainedCounts(api, { ...range, unit, cohort: 'new' }),
  },
  groups: {
    work: 'First page of users per account, 30 days',
    ask: async (api, { range }) => {
      const { groups, total } = await api.post('/v1/segments/groups', { segment: range, by: unit });
      return { groups, total };
    },
  },
};

/** The rows of the CSV of all accounts, without its header. */
export async function allGroups(api, { range }) {
  const body = await api.sendJson('/v1/segments/groups', { segment: range, by: unit, format: 'csv' });
  return (await body.text()).trimEnd().split('\n').slice(1);
}

/** Takes a user of each block out of their account and back, so that no question finds what another one kept. */
export async function outdateKept(api, { ids }) {
  for (const id of blocksOf(ids).map((block) => block * BLOCK_IDS)) {
    await api.setTraits([id], { [unit]: null });
    await api.setTraits([id], { [unit]: ACCOUNT.values[ACCOUNT.indexOf(id)] });
  }
}

export async function loadAccounts(store, size) {
  await loadBitmaps(store, { ...size, days: numbersBelow(DAYS) });
  await loadTrait(store, ACCOUNT, size);
}
