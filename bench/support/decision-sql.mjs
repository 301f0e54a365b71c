// Experiments, signals and funnels of any attempt in DuckDB's SQL, in the shape of sql.mjs.
// Forms with a mask of days for each user are left out: they took two to four times as long as the bitstrings.
import { FUNNEL_DAYS, laterOf, tableOf } from './segment-sql.mjs';
import { EVENTS } from './shop.mjs';
import { BITMAP, bitmapsOf, within } from './sql.mjs';

/** The days after entry that count, as the reports have them by default. */
const CONVERTING = [0, 6];
const EARLY = [0, 2];
const STAYING = [7, 13];

const isAfterEntry = ([least, most]) => `day BETWEEN entry + ${least} AND entry + ${most}`;
const rowsAfter = (event, table, days, [least, most]) =>
  `(FROM ${tableOf(event, table)} WHERE ${within([days[0] + least, days.at(-1) + most])})`;

/** From a bitstring for each day, one of all users up to that day. */
const seenIn = (bitmaps) => `SELECT day, bit_or(users) OVER (ORDER BY day) AS users FROM ${bitmaps}`;

/** For each day, the users in `seen` who entered the right number of days before it. */
const inTime = (days, [least, most]) => `
  SELECT days.day, coalesce(xor(seen.users, late.users), seen.users) AS users
  FROM range(${days[0] + least}, ${days.at(-1) + most + 1}) AS days(day)
  JOIN seen ON seen.day = least(days.day - ${least}, ${days.at(-1)})
  LEFT JOIN seen AS late ON late.day = greatest(days.day - ${most + 1}, ${days[0] - 1})`;

const IS_IN_BITSTRING = 'get_bit(users, user_id) = 1';

const experiment = {
  read: (rows) => rows.toSorted(([a], [b]) => a - b).map(([, ...counts]) => counts),
  forms: {
    join: (table, days) => `
      WITH entered AS MATERIALIZED (
        SELECT user_id, min(day) AS entry FROM ${table} WHERE ${within(days)} GROUP BY user_id
      )
      FROM (SELECT arm, count(*) FROM entered JOIN arms USING (user_id) GROUP BY arm) JOIN (
        SELECT arm, bit_count(${BITMAP})
        FROM ${rowsAfter('purchase', table, days, CONVERTING)} JOIN entered USING (user_id)
        WHERE ${isAfterEntry(CONVERTING)} GROUP BY arm
      ) USING (arm)`,
    bitstring_agg: (table, days) => `
      WITH seen AS MATERIALIZED (${seenIn(`(${bitmapsOf(table, within(days))})`)}),
      in_time AS MATERIALIZED (${inTime(days, CONVERTING)})
      FROM (
        SELECT arm, bit_count(members & users)
        FROM (SELECT arm, ${BITMAP} AS members FROM arms GROUP BY arm), seen WHERE day = ${days.at(-1)}
      ) JOIN (
        SELECT arm, bit_count(${BITMAP}) FROM ${tableOf('purchase', table)} JOIN in_time USING (day)
        WHERE ${IS_IN_BITSTRING} GROUP BY arm
      ) USING (arm)`,
  },
};

/** Of the first-timers of `event`, with the goal `view`. The row of `event` itself counts them all. */
function signalsOf(event) {
  const own = EVENTS.indexOf(event);
  const earlyRows = (table, days) =>
    EVENTS.filter((other) => other !== event)
      .map((other) => {
        const rows = rowsAfter(other, table, days, EARLY);
        return `SELECT ${EVENTS.indexOf(other)}::UTINYINT AS event, day, user_id FROM ${rows}`;
      })
      .join(' UNION ALL ');
  function read(rows) {
    const [, all, allStayed] = rows.find(([index]) => index === own);
    const signals = rows
      .filter(([, users]) => users < all)
      .map(([index, users, stayed]) => [EVENTS[index], [users, stayed, all - users, allStayed - stayed]]);
    return Object.fromEntries(signals);
  }
  const forms = {
    joins: (table, days) => `
      WITH entered AS MATERIALIZED (
        SELECT user_id, min(day) AS entry FROM ${tableOf(event, table)} WHERE day <= ${days.at(-1)}
        GROUP BY user_id HAVING entry >= ${days[0]}
      ),
      stayed AS MATERIALIZED (
        SELECT ${BITMAP} AS users FROM ${rowsAfter('view', table, days, STAYING)} JOIN entered USING (user_id)
        WHERE ${isAfterEntry(STAYING)}
      )
      SELECT ${own}, (SELECT count(*) FROM entered), bit_count(users) FROM stayed
      UNION ALL SELECT event, bit_count(did), bit_count(did & users) FROM stayed, (
        SELECT event, ${BITMAP} AS did FROM (${earlyRows(table, days)}) JOIN entered USING (user_id)
        WHERE ${isAfterEntry(EARLY)} GROUP BY event
      )`,
    bitstring_agg: (table, days) => {
      const views = bitmapsOf(
        table,
        within([event === 'view' ? 0 : days[0] + STAYING[0], days.at(-1) + STAYING[1]]),
      );
      const entries = event === 'view' ? 'FROM views' : bitmapsOf(tableOf(event, table), 'true');
      return `
        WITH views AS MATERIALIZED (${views}),
        seen AS MATERIALIZED (${seenIn(`(${entries}) WHERE day <= ${days.at(-1)}`)}),
        early AS MATERIALIZED (${inTime(days, EARLY)}),
        stayed AS MATERIALIZED (
          SELECT bit_or(views.users & in_time.users) AS users
          FROM views JOIN (${inTime(days, STAYING)}) AS in_time USING (day)
        )
        SELECT ${own}, bit_count(bit_xor(users)), (SELECT bit_count(users) FROM stayed)
        FROM seen WHERE day IN (${days[0] - 1}, ${days.at(-1)})
        UNION ALL SELECT event, bit_count(did), bit_count(did & users) FROM stayed, (
          SELECT event, ${BITMAP} AS did FROM (${earlyRows(table, days)}) JOIN early USING (day)
          WHERE ${IS_IN_BITSTRING} GROUP BY event
        )`;
    },
  };
  return { read, forms };
}

const funnel = {
  read: ([counts]) => counts,
  forms: {
    joins: (table, days) => `
      WITH carted AS MATERIALIZED (
        SELECT user_id, views.day AS entry, carts.day AS reached
        FROM ${laterOf('cart', table, days)} AS carts JOIN (FROM ${table} WHERE ${within(days)}) AS views USING (user_id)
        WHERE reached BETWEEN entry AND entry + ${FUNNEL_DAYS - 1}
      )
      SELECT (SELECT bit_count(${BITMAP}) FROM ${table} WHERE ${within(days)}),
        (SELECT bit_count(${BITMAP}) FROM carted), bit_count(${BITMAP})
      FROM ${laterOf('purchase', table, days)} JOIN carted USING (user_id)
      WHERE day BETWEEN reached AND entry + ${FUNNEL_DAYS - 1}`,
    bitstring_agg: (table, days) => `
      WITH views AS MATERIALIZED (${bitmapsOf(table, within(days))}),
      carts AS MATERIALIZED (${bitmapsOf(laterOf('cart', table, days), 'true')}),
      carted AS MATERIALIZED (
        SELECT views.day AS entry, carts.day,
          bit_or(views.users & carts.users) OVER (PARTITION BY views.day ORDER BY carts.day) AS users
        FROM views JOIN carts ON carts.day BETWEEN views.day AND views.day + ${FUNNEL_DAYS - 1}
      )
      SELECT (SELECT bit_count(bit_or(users)) FROM views),
        (SELECT bit_count(bit_or(users)) FROM carted WHERE day = entry + ${FUNNEL_DAYS - 1}), bit_count(${BITMAP})
      FROM ${tableOf('purchase', table)} JOIN carted USING (day) WHERE ${IS_IN_BITSTRING}`,
  },
};

export const DECISION_SQL = {
  experiment,
  signals: signalsOf('view'),
  buyerSignals: signalsOf('purchase'),
  funnel,
};
