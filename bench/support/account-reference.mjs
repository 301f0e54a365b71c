// The right answers about accounts, worked out from the seed with neither Redis nor Rollcall.
import { ONE_ACCOUNT, PAGE } from './accounts.mjs';
import { DAYS, numbersBelow } from './days.mjs';
import { ACCOUNT } from './members.mjs';
import { BLOCK_IDS, blocksOf, visitsOf } from './population.mjs';
import { unionOf } from './reference.mjs';

const perAccount = () => new Int32Array(ACCOUNT.values.length);

function countAccounts(counts, accounts, words) {
  for (let index = 0; index < words.length; index++) {
    for (let rest = words[index]; rest !== 0; rest &= rest - 1) {
      // A word's lowest byte comes first, and in a byte the highest bit.
      counts[accounts[index * 32 + ((31 - Math.clz32(rest & -rest)) ^ 7)]]++;
    }
  }
}

/** How many users of each account were active on each day, and in each of the windows. */
function usersOfAccounts(ids, windows) {
  const [byDay, byWindow] = [numbersBelow(DAYS).map(perAccount), windows.map(perAccount)];
  const accounts = new Int32Array(BLOCK_IDS);
  for (const block of blocksOf(ids)) {
    for (let bit = 0; bit < BLOCK_IDS; bit++) accounts[bit] = ACCOUNT.indexOf(block * BLOCK_IDS + bit);
    const bitmaps = numbersBelow(DAYS).map((day) => visitsOf(block, day));
    bitmaps.forEach((words, day) => countAccounts(byDay[day], accounts, words));
    windows.forEach(({ days }, index) =>
      countAccounts(
        byWindow[index],
        accounts,
        unionOf(
          days.map((day) => bitmaps[day]),
          BLOCK_IDS / 32,
        ),
      ),
    );
  }
  return { byDay, byWindow };
}

/** The answers about each window. */
export function accountAnswersFor(ids, windows) {
  const { byDay, byWindow } = usersOfAccounts(ids, windows);
  const activeOn = (day, accounts) => accounts.filter((account) => byDay[day][account] > 0);
  const active = byDay.map((_, day) => activeOn(day, [...ACCOUNT.values.keys()]));
  const firstDayOf = (account) => byDay.findIndex((counts) => counts[account] > 0);
  const added = active.map((accounts, day) => accounts.filter((account) => firstDayOf(account) === day));
  return windows.map(({ days }, index) => {
    const retentionOf = (cohorts) =>
      days.map((first, step) => days.slice(step).map((day) => activeOn(day, cohorts[first]).length));
    const all = ACCOUNT.values
      .map((value, account) => ({ value, count: byWindow[index][account] }))
      .filter(({ count }) => count > 0)
      .sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1));
    return {
      daily: days.map((day) => active[day].length),
      activeRetention: retentionOf(active),
      retention: retentionOf(added),
      groups: { groups: all.slice(0, PAGE), total: all.length },
      allGroups: all.map(({ value, count }) => `${value},${count}`),
      filtered: days.map((day) => byDay[day][ONE_ACCOUNT.index]),
    };
  });
}
