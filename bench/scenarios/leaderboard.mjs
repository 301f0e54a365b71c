import { dateOf, DAYS, numbersBelow, USUAL_IDS, WINDOWS } from '../support/days.mjs';
import { LEADERBOARD_SQL, LEADERS } from '../support/leaderboard-sql.mjs';
import { settle } from '../support/loading.mjs';
import { activeIds } from '../support/population.mjs';
import { ms, printRow } from '../support/table.mjs';
import { median, race, timed } from '../support/timing.mjs';
import { Warehouse } from '../support/warehouse.mjs';

export const title = 'The leaderboard, 10 million ids';

const WORK = `The top ${LEADERS} of 30 days`;

export async function run(stage) {
  const { api } = await stage.serve();
  const warehouse = await Warehouse.open(stage.directory);
  for (const day of numbersBelow(DAYS)) {
    const ids = activeIds(USUAL_IDS, day);
    await Promise.all([api.record(ids, { at: dateOf(day) }), warehouse.add(day, ids)]);
  }
  await Promise.all([warehouse.finishLoading(), settle(api)]);
  const leaderboard = ({ range }, more) =>
    api.get('/v1/reports/leaderboard', { ...range, limit: LEADERS, ...more });

  const { best, usual } = await warehouse.contenders(LEADERBOARD_SQL, WINDOWS[0]);
  const { rollcall, ...peers } = await race(WINDOWS, {
    rollcall: async (window) =>
      (await leaderboard(window)).entries.map(({ userId, score }) => [userId, score]),
    [usual.name]: usual.ask,
    [best.name]: best.ask,
  });
  for (const [name, time] of Object.entries(peers)) {
    printRow({ work: WORK, rollcall: ms(rollcall), beside: `${name}: ${ms(time)}`, result: time / rollcall });
  }
  warehouse.close();

  // This user was active in every window, so the users ahead have to be counted.
  const [userId] = activeIds(USUAL_IDS, DAYS / 2);
  const variants = { [WORK]: {}, "With one user's rank": { userId }, 'By streak': { rank: 'streak' } };
  for (const [work, query] of Object.entries(variants)) {
    const [times, others] = [[], []];
    for (const window of WINDOWS) {
      others.push((await timed(() => api.get('/v1/reports/stickiness', window.range))).ms);
      times.push((await timed(() => leaderboard(window, query))).ms);
    }
    const [time, other] = [median(times.slice(1)), median(others.slice(1))];
    printRow({ work, rollcall: ms(time), beside: `Stickiness: ${ms(other)}`, result: time / other });
  }
}
