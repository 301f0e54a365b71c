import { dateOf, DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { settle } from '../support/loading.mjs';
import { countActive } from '../support/plain-recipe.mjs';
import { activeIds } from '../support/population.mjs';
import { QUESTIONS } from '../support/questions.mjs';
import { SQL } from '../support/sql.mjs';
import { ms, printRow } from '../support/table.mjs';
import { race } from '../support/timing.mjs';
import { Warehouse } from '../support/warehouse.mjs';

const PLAIN_RECIPE = 'One BITOP and BITCOUNT';
const WARM_UP_REQUESTS = 500;

export const title = 'Questions, 10 million ids';

export async function run(stage) {
  const { api } = await stage.serve();
  const warehouse = await Warehouse.open(stage.directory);
  for (const day of numbersBelow(DAYS)) {
    const ids = activeIds(USUAL_IDS, day);
    await api.record(ids, { at: dateOf(day) });
    await warehouse.add(day, ids);
  }
  await warehouse.finishLoading();
  await stage.persist('always');
  await settle(api);
  // A running service has compiled its code. These ask about one day, and so about no timed window.
  for (const request of numbersBelow(WARM_UP_REQUESTS)) {
    await api.get('/v1/active/count', { to: dateOf(request % DAYS) });
  }

  for (const [question, { work, ask }] of Object.entries(QUESTIONS)) {
    const { best, usual } = await warehouse.contenders(SQL[question], WINDOWS[0]);
    const peers = { [usual.name]: usual.ask, [best.name]: best.ask };
    if (question === 'users') peers[PLAIN_RECIPE] = (window) => countActive(stage.redis, window);
    await stage.redis.config('RESETSTAT');
    const { rollcall, ...others } = await race(WINDOWS, { rollcall: (window) => ask(api, window), ...peers });
    for (const [name, time] of Object.entries(others)) {
      const beside = `${name}: ${ms(time)}`;
      printRow({ work, rollcall: ms(rollcall), beside, result: time / rollcall });
    }
    if (question === 'users') {
      const [, micros] = /^cmdstat_evalsha:.*?usec=(\d+)/m.exec(await stage.redis.info('commandstats'));
      printRow({ work: `${work}: mean time in Redis`, rollcall: ms(micros / 1000 / WINDOWS.length) });
    }
  }
  warehouse.close();
}
