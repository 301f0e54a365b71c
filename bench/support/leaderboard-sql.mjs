// The leaderboard in DuckDB's SQL: the users with the most active days, and ties by id.
import { USUAL_IDS } from './days.mjs';
import { bitmapsOf, within } from './sql.mjs';

export const LEADERS = 100;

const scoresOf = (table, days) =>
  `SELECT user_id, count(*) AS score FROM ${table} WHERE ${within(days)} GROUP BY user_id`;
const bestOf = (scores) => `FROM (${scores}) ORDER BY score DESC, user_id LIMIT ${LEADERS}`;

/** Rollcall's own way: adds the days' bitmaps up into binary digits, and finds the leaders from the highest digit down. */
function withAdders(table, days) {
  const firstOfEach = days.map((day) => `any_value(users) FILTER (day = ${day}) AS day${day}`);
  let query = `SELECT ${firstOfEach} FROM (${bitmapsOf(table, within(days))})`;
  let count = 0;
  const define = (...expressions) => {
    const names = expressions.map(() => `bits${count++}`);
    query = `SELECT *, ${expressions.map((sql, index) => `${sql} AS ${names[index]}`)} FROM (${query})`;
    return names;
  };

  const digits = [];
  for (let addends = days.map((day) => `day${day}`); addends.length > 0;) {
    const carries = [];
    while (addends.length > 1) {
      const [a, b, c] = addends.splice(0, 3);
      const half = define(`xor(${a}, ${b})`, `${a} & ${b}`);
      const [sum, carry] = c ? define(`xor(${half[0]}, ${c})`, `${half[1]} | (${half[0]} & ${c})`) : half;
      addends.push(sum);
      carries.push(carry);
    }
    digits.push(addends[0]);
    addends = carries;
  }

  let [above, tied] = define(`xor(${digits[0]}, ${digits[0]})`, digits.join(' | '));
  for (const digit of digits.toReversed()) {
    const [higher] = define(`${tied} & ${digit}`);
    const [fits] = define(`bit_count(${above} | ${higher}) < ${LEADERS}`);
    [above, tied] = define(
      `if(${fits}, ${above} | ${higher}, ${above})`,
      `if(${fits}, xor(${tied}, ${higher}), ${higher})`,
    );
  }
  const score = digits.map((digit, place) => `(get_bit(${digit}, user_id::INTEGER) << ${place})`);
  // DuckDB cannot list set bits. Measuring the runs of zeros in the text is far faster than testing each bit.
  return bestOf(`
    WITH tally AS MATERIALIZED (SELECT ${above} | ${tied} AS leaders, ${digits} FROM (${query})),
    gaps AS (SELECT list_transform(string_split(leaders::VARCHAR, '1')[:-2], lambda run: strlen(run) + 1) AS list FROM tally),
    ids AS (
      SELECT sum(gap) OVER (ORDER BY place) - 1 AS user_id
      FROM (SELECT unnest(list) AS gap, generate_subscripts(list, 1) AS place FROM gaps)
    )
    SELECT user_id, ${score.join(' + ')} AS score FROM ids, tally`);
}

export const LEADERBOARD_SQL = {
  read: (rows) => rows,
  forms: {
    'ORDER BY': (table, days) => bestOf(scoresOf(table, days)),
    max_by: (table, days) => `
      SELECT unnest(max_by((user_id, score), score * ${USUAL_IDS} - user_id, ${LEADERS}), recursive := true)
      FROM (${scoresOf(table, days)})`,
    'day masks': (table, days) =>
      bestOf(`
        SELECT user_id, bit_count(bit_or(1::INTEGER << (day - ${days[0]}))) AS score
        FROM ${table} WHERE ${within(days)} GROUP BY user_id`),
    bitstring_agg: withAdders,
  },
};
