// Breakdowns, funnels and streaks in DuckDB's SQL, in the shape of sql.mjs.
import { PLANS } from './plans.mjs';
import { bitmapsOf, triangleOf, within } from './sql.mjs';

export const FUNNEL_DAYS = 7;
export const STREAK_DAYS = 7;

/** A user's days as the bits of one number. */
const MASK = 'bit_or(1::BIGINT << day)';
const lowestBit = (mask) => `(${mask} & -${mask})`;
export const tableOf = (event, table) => table.replace('view', event);
export const laterOf = (event, table, days) =>
  `(FROM ${tableOf(event, table)} WHERE day BETWEEN ${days[0]} AND ${days.at(-1) + FUNNEL_DAYS - 1})`;

export const SEGMENT_SQL = {
  retentionByPlan: {
    read: (rows, days) =>
      PLANS.map((plan) =>
        triangleOf(
          rows.filter(([own]) => own === plan).map(([, ...cell]) => cell),
          days,
        ),
      ),
    // A bitstring for each plan and day is left out: counting their 2,325 intersections takes half a minute.
    forms: {
      join: (table, days) => `
        SELECT events.plan, cohorts.day, events.day, count(*)
        FROM (
          SELECT user_id, min(day) AS day FROM ${table} WHERE day <= ${days.at(-1)}
          GROUP BY user_id HAVING min(day) >= ${days[0]}
        ) AS cohorts
        JOIN (FROM ${table} WHERE ${within(days)}) AS events USING (user_id) GROUP BY ALL`,
      'day masks': (table, days) => `
        UNPIVOT (
          SELECT plan, first_day, ${days.map((day) => `nullif(sum((mask >> ${day}) & 1), 0) AS "${day}"`)}
          FROM (
            SELECT min(plan) AS plan, min(day) AS first_day, ${MASK} AS mask
            FROM ${table} WHERE day <= ${days.at(-1)} GROUP BY user_id
          ) WHERE first_day >= ${days[0]} GROUP BY plan, first_day
        ) ON COLUMNS(* EXCLUDE (plan, first_day))`,
    },
  },
  funnel: {
    read: ([counts]) => counts,
    forms: {
      joins: (table, days) => `
        WITH entered AS MATERIALIZED (
          SELECT user_id, min(day) AS entry FROM ${table} WHERE ${within(days)} GROUP BY user_id
        ),
        carted AS MATERIALIZED (
          SELECT user_id, min(entry) AS entry, min(day) AS reached
          FROM ${laterOf('cart', table, days)} JOIN entered USING (user_id)
          WHERE day BETWEEN entry AND entry + ${FUNNEL_DAYS - 1} GROUP BY user_id
        )
        SELECT (SELECT count(*) FROM entered), (SELECT count(*) FROM carted), count(DISTINCT user_id)
        FROM ${laterOf('purchase', table, days)} JOIN carted USING (user_id)
        WHERE day BETWEEN reached AND entry + ${FUNNEL_DAYS - 1}`,
      'day masks': (table, days) => `
        SELECT count_if(span <> 0), count_if(carted <> 0), count_if(purchases & span & -${lowestBit('carted')} <> 0)
        FROM (
          SELECT ${lowestBit('views')} * ${2 ** FUNNEL_DAYS - 1} AS span, carts & span AS carted, purchases
          FROM (
            SELECT bit_or(v) AS views, bit_or(c) AS carts, bit_or(p) AS purchases
            FROM (
              SELECT user_id, 1::BIGINT << day AS v, 0 AS c, 0 AS p FROM ${table} WHERE ${within(days)}
              UNION ALL SELECT user_id, 0, 1::BIGINT << day, 0 FROM ${laterOf('cart', table, days)}
              UNION ALL SELECT user_id, 0, 0, 1::BIGINT << day FROM ${laterOf('purchase', table, days)}
            ) GROUP BY user_id
          )
        )`,
    },
  },
  streak: {
    read: ([[count]]) => count,
    forms: {
      'day masks': (table, days) => `
        SELECT count_if(${Array.from({ length: STREAK_DAYS }, (_, day) => `(mask >> ${day})`).join(' & ')} <> 0)
        FROM (SELECT ${MASK} AS mask FROM ${table} WHERE ${within(days)} GROUP BY user_id)`,
      bitstring_agg: (table, days) => `
        SELECT bit_count(bit_or(users)) FROM (
          SELECT bit_and(users) OVER (ORDER BY day ROWS ${STREAK_DAYS - 1} PRECEDING) AS users
          FROM (${bitmapsOf(table, within(days))}) QUALIFY day >= ${days[STREAK_DAYS - 1]}
        )`,
    },
  },
};
