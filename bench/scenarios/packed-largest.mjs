import { USUAL_IDS } from '../support/days.mjs';
import { loadSparse, PACKING } from '../support/sparse.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { askLargest, QUESTIONS, YEAR } from './largest.mjs';

const QUARTER = 92;
const SPARSE = { event: 'buy', ids: 10 * USUAL_IDS, share: 0.001, layout: 'sharded' };

export const title = 'The largest questions, over a packed year of 100 million ids with 0.1% active a day';

export async function run(stage) {
  const { api, stop } = await stage.serve({ ...PACKING, LAYOUT: 'sharded' });
  // A quarter at a time, so that Redis never holds all the plain keys.
  for (let first = 0; first < YEAR.days.length; first += QUARTER) {
    await loadSparse(stage.redis, { ...SPARSE, days: YEAR.days.slice(first, first + QUARTER) });
    await api.post('/v1/rollups/run');
  }
  const times = await askLargest(api, SPARSE.event);
  Object.keys(QUESTIONS).forEach((work, row) => printRow({ work, rollcall: ms(times[row]) }));
  printRow({ work: "The service's peak memory", rollcall: megabytes(await stop()) });
}
