// DuckDB, in this process and in memory, over one row for each user and day.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { USUAL_IDS } from './days.mjs';
import { timed } from './timing.mjs';

const TABLES = ['by_day', 'by_user'];
/** Lets DuckDB group by user in an array, in place of a hash table. Its default is 12. */
const ARRAY_GROUPING_BITS = Math.ceil(Math.log2(USUAL_IDS));
const BITMAP = `bitstring_agg(user_id, 0, ${USUAL_IDS - 1})`;

const within = (days) => `day BETWEEN ${days[0]} AND ${days.at(-1)}`;
const bitmapsOf = (table, filter) =>
  `SELECT day, ${BITMAP} AS users FROM ${table} WHERE ${filter} GROUP BY day`;
const firstDaysOf = (table, days) =>
  `SELECT user_id, min(day) AS day FROM ${table} WHERE day <= ${days.at(-1)} GROUP BY user_id`;

function triangleOf(rows, days) {
  const triangle = days.map((_, index) => Array(days.length - index).fill(0));
  for (const [cohort, day, count] of rows) triangle[cohort - days[0]][day - cohort] = count;
  return triangle;
}

/** For each question: how to read its rows, and the ways to ask it. The first is the usual one. */
const SQL = {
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

export class Warehouse {
  static async open(directory) {
    const warehouse = new Warehouse();
    warehouse.directory = directory;
    warehouse.instance = await DuckDBInstance.create();
    warehouse.connection = await warehouse.instance.connect();
    await warehouse.connection.run('CREATE TABLE by_day (day UTINYINT, user_id INTEGER)');
    return warehouse;
  }

  async add(day, ids) {
    const file = join(this.directory, 'day.csv');
    writeFileSync(file, ids.join('\n'));
    const rows = "read_csv($file, header = false, columns = {user_id: 'INTEGER'})";
    await this.connection.run(`INSERT INTO by_day SELECT ${day}, user_id FROM ${rows}`, { file });
  }

  async finishLoading() {
    await this.connection.run('CREATE TABLE by_user AS FROM by_day ORDER BY user_id, day');
  }

  /**
   * Tries every form of a question on both sort orders, with and without array grouping. Returns the
   * fastest of all, and the usual form with default settings on the order that suits it.
   */
  async contenders(question, window) {
    const { read, forms } = SQL[question];
    const tried = [];
    for (const [form, sqlOf] of Object.entries(forms)) {
      for (const table of TABLES) {
        for (const isTuned of [false, true]) {
          const ask = async ({ days }) => read(await this.#rows(sqlOf(table, days), isTuned), days);
          const name = `DuckDB, ${form}${isTuned ? ', array grouping' : ''}, sorted ${table.replace('_', ' ')}`;
          const isUsual = !isTuned && form === Object.keys(forms)[0];
          tried.push({ name, ask, isUsual, ...(await timed(() => ask(window))) });
        }
      }
    }
    tried.sort((a, b) => a.ms - b.ms);
    return { best: tried[0], usual: tried.find(({ isUsual }) => isUsual) };
  }

  close() {
    this.connection.closeSync();
    this.instance.closeSync();
  }

  async #rows(sql, isTuned) {
    await this.connection.run(`SET perfect_ht_threshold = ${isTuned ? ARRAY_GROUPING_BITS : 12}`);
    return (await this.connection.runAndReadAll(sql)).getRows().map((row) => row.map(Number));
  }
}
