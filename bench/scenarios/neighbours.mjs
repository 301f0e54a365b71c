import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { dateOf, DAYS, keyOf, numbersBelow, USUAL_IDS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { anyId, latenciesBeside, pacedLatencies } from '../support/paced-logins.mjs';
import { ms, printRow } from '../support/table.mjs';
import { percentile } from '../support/timing.mjs';

const ROUNDS = 2;
const IMPORT_ROWS = 1_000_000;
const ERASED_IDS = 1_000;
/** An erasure's work grows with the number of day keys, so there are also three years of small ones. */
const HISTORY = { events: 6, days: 1_095, ids: 200_000 };

export const title = 'Logins beside other work';

const importCsv = async (api, body) =>
  (
    await api.send({ method: 'POST', path: '/v1/imports', headers: { 'content-type': 'text/csv' }, body })
  ).json();

async function loadHistory({ redis, api }) {
  const keys = numbersBelow(HISTORY.events).flatMap((event) =>
    numbersBelow(HISTORY.days).map((age) => ({ event: `event${event}`, day: DAYS - 1 - age })),
  );
  const rows = keys.map(({ event, day }) => `${HISTORY.ids - 1},${dateOf(day)},${event}\n`);
  await importCsv(api, `user_id,date,event\n${rows.join('')}`);
  const everyone = Buffer.alloc(HISTORY.ids / 8, 0xff);
  for (const { event, day } of keys) await redis.setrange(keyOf(day, event), 0, everyone);
}

/** For each kind of work, the clients that repeat it. Any reply but a success fails the benchmark. */
function worksOf(api, file) {
  let erased = 0;
  const erase = (count) => async () => {
    const body = JSON.stringify({ userIds: numbersBelow(count).map(() => erased++ % HISTORY.ids) });
    const headers = { 'content-type': 'application/json' };
    const { statusCode } = await api.pool.request({ method: 'POST', path: '/v1/users/erase', headers, body });
    assert.equal(statusCode, 204);
  };
  const exportAll = async () => {
    let bytes = 0;
    for await (const chunk of await api.sendJson('/v1/segments/export', { segment: { match: 'ever' } })) {
      bytes += chunk.length;
    }
    assert.ok(bytes > USUAL_IDS);
  };
  return {
    'an export': [exportAll],
    'an import': [
      async () => assert.equal((await importCsv(api, createReadStream(file))).recorded, IMPORT_ROWS),
    ],
    'erasures of 1,000 ids and of one': [erase(ERASED_IDS), erase(1)],
    'the nightly run': [() => api.post('/v1/rollups/run')],
  };
}

export async function run(stage) {
  const { api } = await stage.serve();
  await loadBitmaps(
    { redis: stage.redis, api },
    { ids: USUAL_IDS, days: numbersBelow(DAYS), layout: 'flat' },
  );
  await loadHistory({ redis: stage.redis, api });
  const file = join(stage.directory, 'log.csv');
  const rows = numbersBelow(IMPORT_ROWS).map((row) => `${anyId()},${dateOf(row % DAYS)},imported\n`);
  await writeFile(file, `user_id,date,event\n${rows.splice(0).join('')}`);
  await settle(api);
  await stage.persist('everysec');
  await pacedLatencies(api);

  for (const [name, clients] of Object.entries(worksOf(api, file))) {
    const [idle, busy] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      idle.push(...(await pacedLatencies(api)));
      busy.push(...(await latenciesBeside(api, clients)));
    }
    printRow({
      work: `99th percentile beside ${name}`,
      rollcall: ms(percentile(busy, 0.99)),
      beside: `Idle: ${ms(percentile(idle, 0.99))}`,
      result: percentile(busy, 0.99) / percentile(idle, 0.99),
    });
  }
}
