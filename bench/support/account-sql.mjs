// The questions about accounts in DuckDB's SQL, in the shape of sql.mjs. An account is an integer there.
import { PAGE } from './accounts.mjs';
import { ACCOUNT } from './members.mjs';
import { BITMAP, SQL, within } from './sql.mjs';

const ACCOUNT_BITMAP = `bitstring_agg(account, 0, ${ACCOUNT.values.length - 1})`;

/** For each peer, the rows of `day`, `user_id` and `account`. The table `members` has a row for each user. */
export const PEERS = {
  'with a join': (table) =>
    `(SELECT day, user_id, members.account FROM ${table} JOIN members USING (user_id))`,
  'joined in advance': (table) => table,
};

export const DAILY_USERS_SQL = {
  read: (rows, days) => days.map((day) => rows.find(([own]) => own === day)?.[1] ?? 0),
  forms: { count: (table, days) => `SELECT day, count(*) FROM ${table} WHERE ${within(days)} GROUP BY day` },
};

/** The form of sql.mjs, on bitmaps of accounts. */
const onBitmaps = ({ forms }) => ({
  bitstring_agg: (rows, days) => forms.bitstring_agg(rows, days).replace(BITMAP, ACCOUNT_BITMAP),
});

const firstPageOf = (counts) => `
  SELECT account, users, count(*) OVER () FROM (${counts})
  ORDER BY users DESC, account::VARCHAR LIMIT ${PAGE}`;

/** Their forms take the rows of a peer. */
export const UNIT_SQL = {
  daily: {
    read: DAILY_USERS_SQL.read,
    forms: {
      'day masks': (rows, days) => `
        UNPIVOT (
          SELECT ${days.map((day) => `sum((mask >> ${day}) & 1) AS "${day}"`)}
          FROM (SELECT bit_or(1::BIGINT << day) AS mask FROM ${rows} WHERE ${within(days)} GROUP BY account)
        ) ON COLUMNS(*)`,
      'count(DISTINCT)': (rows, days) =>
        `SELECT day, count(DISTINCT account) FROM ${rows} WHERE ${within(days)} GROUP BY day`,
      bitstring_agg: (rows, days) =>
        `SELECT day, bit_count(${ACCOUNT_BITMAP}) FROM ${rows} WHERE ${within(days)} GROUP BY day`,
    },
  },
  // Day masks are left out here: pairing each account with its cohorts takes longer than reading the rows.
  activeRetention: { read: SQL.activeRetention.read, forms: onBitmaps(SQL.activeRetention) },
  retention: {
    read: SQL.retention.read,
    forms: {
      'day masks': (rows, days) =>
        SQL.retention.forms['day masks'](`(SELECT day, account AS user_id FROM ${rows})`, days),
      ...onBitmaps(SQL.retention),
    },
  },
};

/** Its forms are those of both peers: a join comes cheaper here once each user's days are united. */
export const GROUPS_SQL = {
  read: (rows) => ({
    groups: rows.map(([account, count]) => ({ value: ACCOUNT.values[account], count })),
    total: rows[0][2],
  }),
  forms: {
    'count(DISTINCT), joined in advance': (table, days) =>
      firstPageOf(
        `SELECT account, count(DISTINCT user_id) AS users FROM ${table} WHERE ${within(days)} GROUP BY account`,
      ),
    'GROUP BY user, joined in advance': (table, days) =>
      firstPageOf(`
        SELECT account, count(*) AS users
        FROM (SELECT min(account) AS account FROM ${table} WHERE ${within(days)} GROUP BY user_id) GROUP BY account`),
    'semi join': (table, days) =>
      firstPageOf(`
        SELECT account, count(*) AS users
        FROM members SEMI JOIN (FROM ${table} WHERE ${within(days)}) USING (user_id) GROUP BY account`),
    bitstring_agg: (table, days) =>
      firstPageOf(`
        SELECT account, count(*) AS users FROM members
        WHERE get_bit((SELECT ${BITMAP} FROM ${table} WHERE ${within(days)}), user_id) = 1 GROUP BY account`),
  },
};
