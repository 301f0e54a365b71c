import roaring from 'roaring';
import { dateOf, DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { loadBitmaps, settle } from '../support/loading.mjs';
import { activeIds } from '../support/population.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { ms, printRow } from '../support/table.mjs';
import { race } from '../support/timing.mjs';

const { RoaringBitmap32: Bitmap } = roaring;
const WARM_UP_REQUESTS = 500;

export const title = `Unkept, beside CRoaring ${Bitmap.CRoaringVersion} in this process, 10 million ids`;

const PEER = {
  users: (bitmaps, { days }) => Bitmap.orMany(days.map((day) => bitmaps[day])).size,
  retention(bitmaps, { days }) {
    const seen = Bitmap.orMany(bitmaps.slice(0, days[0]));
    return days.map((day, index) => {
      const cohort = Bitmap.andNot(bitmaps[day], seen);
      seen.orInPlace(bitmaps[day]);
      return days.slice(index).map((later) => cohort.andCardinality(bitmaps[later]));
    });
  },
};

export async function run(stage) {
  const { api } = await stage.serve();
  const days = numbersBelow(DAYS);
  await loadBitmaps({ redis: stage.redis, api }, { ids: USUAL_IDS, days, layout: 'flat' });
  const bitmaps = days.map((day) => new Bitmap(Uint32Array.from(activeIds(USUAL_IDS, day))));
  await settle(api);
  for (const request of numbersBelow(WARM_UP_REQUESTS)) {
    await api.get('/v1/active/count', { to: dateOf(request % DAYS) });
  }

  for (const [question, answer] of Object.entries(PEER)) {
    const { work, ask } = QUESTIONS[question];
    const { rollcall, peer } = await race([...WINDOWS, ...WINDOWS, ...WINDOWS], {
      rollcall: (window) => ask(api, window),
      peer: (window) => answer(bitmaps, window),
    });
    printRow({ work, rollcall: ms(rollcall), beside: `CRoaring: ${ms(peer)}`, result: rollcall / peer });
  }
}
