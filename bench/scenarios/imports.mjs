import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { dateOf, DAYS, keyOf, numbersBelow } from '../support/days.mjs';
import { randomBits } from '../support/population.mjs';
import { ms, printRow } from '../support/table.mjs';
import { timed } from '../support/timing.mjs';

const ROWS = Number(process.env.BENCH_ROWS ?? 10_000_000);
const USERS = ROWS / 10;
const ROWS_PER_WRITE = 10_000;
const DAY_MS = 86_400_000;
/** The days of each file that are checked against Redis. */
const CHECKED_DAYS = 5;

export const title = 'Imports of UUIDs, and of many events and days';

function uuidOf(user) {
  const hex = createHash('md5').update(String(user)).digest('hex');
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

const LOGS = [
  { name: 'a million UUIDs over 30 days', events: ['view'], days: 30, idOf: uuidOf, USER_IDS: 'string' },
  {
    name: 'a million ids over 50 events x 365 days',
    events: numbersBelow(50).map((index) => `event${index}`),
    days: 365,
    idOf: String,
    USER_IDS: 'integer',
  },
];

/** Writes an unsorted log, and returns the users of its first event's first days, by key. */
async function writeLog(file, { events, days, idOf }) {
  const random = randomBits();
  const below = (count) => (random() >>> 0) % count;
  const [ids, first] = [numbersBelow(USERS).map(idOf), DAYS - days];
  const dates = numbersBelow(days).map((day) => dateOf(first + day));
  const clocks = numbersBelow(DAY_MS / 1000).map((second) => new Date(second * 1000).toISOString().slice(10));
  const seen = numbersBelow(CHECKED_DAYS).map(() => new Set());
  function row() {
    const [user, event, day] = [below(USERS), below(events.length), below(days)];
    if (event === 0) seen[day]?.add(user);
    return `${ids[user]},${dates[day]}${clocks[below(clocks.length)]},${events[event]}\n`;
  }
  function* text() {
    yield 'user_id,timestamp,event\n';
    for (let rows = 0; rows < ROWS; rows += ROWS_PER_WRITE)
      yield numbersBelow(ROWS_PER_WRITE).map(row).join('');
  }
  await writeFile(file, text());
  return seen.map((users, day) => [keyOf(first + day, events[0]), users.size]);
}

export async function run(stage) {
  await stage.persist('always');
  const file = join(stage.directory, 'log.csv');
  for (const log of LOGS) {
    const expected = await writeLog(file, log);
    const { ms: took, answer: peak } = await timed(() =>
      stage.command(['import', file], { USER_IDS: log.USER_IDS }).finished(),
    );
    for (const [key, count] of expected) assert.equal(await stage.redis.bitcount(key), count);
    await stage.redis.flushall('SYNC');
    const work = `\`rollcall import\`, ${ROWS / 1e6} million unsorted rows, ${log.name}`;
    printRow({ work, rollcall: ms(took), result: (ROWS / took) * 1000, unit: ' rows/s' });
    printRow({ work: `${work}: peak memory`, result: peak / 1e6, unit: ' MB' });
  }
}
