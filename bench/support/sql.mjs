// The benchmark's questions in DuckDB's SQL.
import { USUAL_IDS } from './days.mjs';

export const BITMAP = `bitstring_agg(user_id, 0, ${USUAL_IDS - 1})`;

export const within = (days) => `day BETWEEN ${days[0]} AND ${days.at(-1)}`;
export const bitmapsOf = (table, filter) =>
  `SELECT day, ${BITMAP} AS users FROM ${table} WHERE ${filter} GROUP BY day`;
const firstDaysOf = (table, days) =>
  `SELECT user_id, min(day) AS day FROM ${table} WHERE day <= ${days.at(-1)} GROUP BY user_id`;

export function triangleOf(rows, days) {
  const triangle = days.map((_, index) => Array(days.length - index).fill(0));
  for (const [cohort, day, count] of rows) triangle[cohort - days[0]][day - cohort] = count;
  return triangle;
}

/** For each question: how to read its rows, and the ways to ask it. The first is the usual one. */
export const SQL = {
  users: {
    read: ([[count]]) => count,
    forms: {
      'count(DISTINCT)': (table, days) =>
        `SELECT count(DISTINCT user_id) FROM ${table} WHERE ${within(days)}`,
      bitstring_agg: (table, days) => `SELECT bit_count(${BITMAP}) FROM ${table} WHERE ${within(days)}`,
    },
  },
  retention: {
    read: triangleOf,
    forms: {
      join: (table, days) => `
        SELECT cohorts.day, events.day, count(*)
        FROM (FROM (${firstDaysOf(table, days)}) WHERE ${within(days)}) AS cohorts
        JOIN (FROM ${table} WHERE ${within(days)}) AS events USING (user_id) GROUP BY ALL`,
      'day masks': (table, days) => `
        UNPIVOT (
          SELECT first_day, ${days.map((day) => `nullif(sum((mask >> ${day}) & 1), 0) AS "${day}"`)}
          FROM (
            SELECT min(day) AS first_day, bit_or(1::BIGINT << day) AS mask
            FROM ${table} WHERE day <= ${days.at(-1)} GROUP BY user_id
          ) WHERE first_day >= ${days[0]} GROUP BY first_day
        ) ON COLUMNS(* EXCLUDE first_day)`,
      bitstring_agg: (table, days) => `
        WITH days AS MATERIALIZED (${bitmapsOf(table, `day <= ${days.at(-1)}`)}),
        cohorts AS MATERIALIZED (
          SELECT day, coalesce(users & ~bit_or(users) OVER earlier, users) AS users FROM days
          WINDOW earlier AS (ORDER BY day ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
          QUALIFY ${within(days)}
        )
        SELECT cohorts.day, days.day, bit_count(cohorts.users & days.users)
        FROM cohorts JOIN days ON cohorts.day <= days.day`,
    },
  },
  activeRetention: {
    read: triangleOf,
    forms: {
      join: (table, days) => `
        WITH events AS (FROM ${table} WHERE ${within(days)})
        SELECT cohorts.day, events.day, count(*) FROM events AS cohorts JOIN events USING (user_id)
        WHERE cohorts.day <= events.day GROUP BY ALL`,
      bitstring_agg: (table, days) => `
        WITH days AS MATERIALIZED (${bitmapsOf(table, within(days))})
        SELECT cohorts.day, days.day, bit_count(cohorts.users & days.users)
        FROM days AS cohorts JOIN days ON cohorts.day <= days.day`,
    },
  },
  stickiness: {
    read: (rows, days) => days.map((_, index) => rows.find(([times]) => times === index + 1)?.[1] ?? 0),
    forms: {
      'GROUP BY': (table, days) => `
        SELECT times, count(*)
        FROM (SELECT count(*) AS times FROM ${table} WHERE ${within(days)} GROUP BY user_id) GROUP BY times`,
    },
  },
};
