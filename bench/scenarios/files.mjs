import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, keyOf, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { randomBits } from '../support/population.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { timed } from '../support/timing.mjs';

const ROWS = 10_000_000;
const ROWS_PER_WRITE = 10_000;
const DAY_MS = 86_400_000;
const SLOW_READER_BYTES_PER_MS = 5_000;

export const title = 'Import and export';

const { days, range } = WINDOWS.at(-1);

/** Writes a log with a time in each row, and returns the number of distinct users on each day. */
async function writeLog(file, isSorted) {
  const random = randomBits();
  const seen = days.map(() => new Uint8Array(USUAL_IDS));
  const [start, span] = [Date.parse(dateOf(days[0])), days.length * DAY_MS];
  function rowAt(row) {
    const elapsed = Math.floor(span * (isSorted ? row / ROWS : (random() >>> 0) / 2 ** 32));
    const userId = (random() >>> 0) % USUAL_IDS;
    seen[Math.floor(elapsed / DAY_MS)][userId] = 1;
    return `${userId},${new Date(start + elapsed).toISOString()}\n`;
  }
  function* text() {
    yield 'user_id,timestamp\n';
    for (let first = 0; first < ROWS; first += ROWS_PER_WRITE) {
      yield numbersBelow(ROWS_PER_WRITE)
        .map((row) => rowAt(first + row))
        .join('');
    }
  }
  await writeFile(file, text());
  return seen.map((users) => users.reduce((sum, isSeen) => sum + isSeen, 0));
}

function printMemory(work, peak) {
  printRow({ work: `${work}: peak memory`, result: peak / 1e6, unit: ' MB' });
}

async function importBothWays(stage, isSorted) {
  const file = join(stage.directory, 'log.csv');
  const expected = await writeLog(file, isSorted);
  const ways = {
    '`POST /v1/imports`': async () => {
      const { api, stop } = await stage.serve();
      const upload = { headers: { 'content-type': 'text/csv' }, body: createReadStream(file) };
      const { ms: took } = await timed(async () =>
        (await api.send({ method: 'POST', path: '/v1/imports', ...upload })).json(),
      );
      return { ms: took, answer: await stop() };
    },
    '`rollcall import`': () => timed(() => stage.command(['import', file]).finished()),
  };
  for (const [way, run] of Object.entries(ways)) {
    const { ms: took, answer: peak } = await run();
    assert.deepEqual(await Promise.all(days.map((day) => stage.redis.bitcount(keyOf(day)))), expected);
    await stage.redis.flushall('SYNC');
    const work = `${way}, 10 million rows, ${isSorted ? 'sorted' : 'unsorted'}`;
    printRow({ work, rollcall: ms(took), result: (ROWS / took) * 1000, unit: ' rows/s' });
    printMemory(work, peak);
  }
}

async function exportAll(stage, isSlow) {
  const { api, stop } = await stage.serve();
  const { answer: lines, ms: took } = await timed(async () => {
    let count = 0;
    for await (const chunk of await api.sendJson('/v1/segments/export', { segment: range })) {
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++;
      if (isSlow) await sleep(chunk.length / SLOW_READER_BYTES_PER_MS);
    }
    return count;
  });
  assert.equal(lines, 1 + USUAL_IDS);
  const work = `Export of 10 million ids${isSlow ? `, read at ${megabytes(SLOW_READER_BYTES_PER_MS * 1000)}/s` : ''}`;
  printRow({
    work: `${work}: peak memory`,
    rollcall: ms(took),
    result: (await stop()) / 1e6,
    unit: ' MB',
  });
}

export async function run(stage) {
  await stage.persist('always');
  for (const isSorted of [true, false]) await importBothWays(stage, isSorted);
  await stage.redis.set(keyOf(days[0]), Buffer.alloc(USUAL_IDS / 8, 0xff));
  for (const isSlow of [false, true]) await exportAll(stage, isSlow);
}
