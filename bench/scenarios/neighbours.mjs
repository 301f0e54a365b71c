import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { dateOf, DAYS, numbersBelow, USUAL_IDS } from '../support/days.mjs';
import { importCsv, loadBitmaps, loadHistory, settle } from '../support/loading.mjs';
import { anyId, printLatencies } from '../support/paced-visits.mjs';

const IMPORT_ROWS = 1_000_000;
const ERASED_IDS = 1_000;
/** An erasure's work grows with the number of day keys, so there are also three years of small ones. */
const HISTORY = { events: 6, days: 1_095, ids: 200_000 };

export const title = 'Visits beside other work';

/** Keeps a core busy outside Rollcall and Redis, which shows the delay that the machine's scheduler alone adds. */
const spin = () => promisify(execFile)(process.execPath, ['-e', 'while (performance.now() < 3000);']);

/** For each kind of work, the clients that repeat it. Any reply but a success fails the benchmark. */
function worksOf(api, file) {
  let erased = 0;
  const erase = (count) => () => api.erase(numbersBelow(count).map(() => erased++ % HISTORY.ids));
  const exportAll = async () => {
    let bytes = 0;
    for await (const chunk of await api.sendJson('/v1/segments/export', { segment: { match: 'ever' } })) {
      bytes += chunk.length;
    }
    assert.ok(bytes > USUAL_IDS);
  };
  return {
    'two other busy processes': [spin, spin],
    'an export': [exportAll],
    'erasures of 1,000 ids and of one': [erase(ERASED_IDS), erase(1)],
    'the nightly run': [() => api.post('/v1/rollups/run')],
    // Last, since summaries and rollups are built again after it.
    'an import': [
      async () => assert.equal((await importCsv(api, createReadStream(file))).recorded, IMPORT_ROWS),
    ],
  };
}

export async function run(stage) {
  const { api } = await stage.serve();
  await loadBitmaps(
    { redis: stage.redis, api },
    { ids: USUAL_IDS, days: numbersBelow(DAYS), layout: 'flat' },
  );
  await loadHistory({ redis: stage.redis, api }, HISTORY);
  const file = join(stage.directory, 'log.csv');
  const rows = numbersBelow(IMPORT_ROWS).map((row) => `${anyId()},${dateOf(row % DAYS)},imported\n`);
  await writeFile(file, `user_id,date,event\n${rows.splice(0).join('')}`);
  await settle(api);
  await stage.persist('everysec');
  await printLatencies(api, worksOf(api, file));
}
