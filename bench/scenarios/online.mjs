import assert from 'node:assert/strict';
import { numbersBelow, scatteredId } from '../support/days.mjs';
import { settle, storedBytes } from '../support/loading.mjs';
import { megabytes, ms, printRow } from '../support/table.mjs';
import { median, timed } from '../support/timing.mjs';

const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];
const RECENT_HOURS = 48;
/** As many minutes as can have a key at once. */
const MINUTES = 41;
const USERS_PER_BATCH = 50_000;
const ASKINGS = 300;

export const title = 'Online now, and hours';

const minuteNow = () => Math.floor(Date.now() / MINUTE_MS);

/** Half of a batch's users are in the next one too. */
const usersOf = (batch) =>
  numbersBelow(USERS_PER_BATCH).map((index) => scatteredId(index + (batch * USERS_PER_BATCH) / 2));

/** Gives every minute and hour that is kept a batch of users, and returns the latest minute. */
async function record(api) {
  const last = minuteNow();
  const minutes = numbersBelow(MINUTES).map((ago) => (last - ago) * MINUTE_MS);
  const hours = numbersBelow(RECENT_HOURS).map((ago) => last * MINUTE_MS - (ago + 1) * HOUR_MS);
  for (const [batch, time] of [...minutes, ...hours].entries()) {
    await api.post('/v1/logins/batch', { userIds: usersOf(batch), at: new Date(time).toISOString() });
  }
  return last;
}

/** Times the count of those online in turns with that of today, and checks it unless a minute ended meanwhile. */
async function compare(api, last, minutes, beforeEach) {
  const [online, today] = [[], []];
  for (let asking = 0; asking < ASKINGS; asking++) {
    await beforeEach?.();
    const minute = minuteNow();
    const { answer, ms } = await timed(() => api.get(`/v1/active/online?minutes=${minutes}`));
    const batches = minutes + 1 - (minute - last);
    if (minuteNow() === minute) assert.equal(answer.count, ((batches + 1) * USERS_PER_BATCH) / 2);
    online.push(ms);
    today.push((await timed(() => api.get('/v1/active/count'))).ms);
  }
  const [time, other] = [median(online), median(today)];
  return { rollcall: ms(time), beside: `Users of today: ${ms(other)}`, result: time / other };
}

export async function run(stage) {
  const { api } = await stage.serve({ RECENT_HOURS });
  const last = await record(api);
  await settle(api);
  printRow({ work: 'Online in 5 minutes', ...(await compare(api, last, 5)) });
  printRow({ work: 'Online in 30 minutes', ...(await compare(api, last, 30)) });

  const kept = (await stage.serve({ RECENT_HOURS, CACHE_MB: 256 })).api;
  await settle(kept);
  const visitAgain = () => kept.post('/v1/logins', { userId: 0 });
  printRow({ work: 'Online in 5 minutes, kept, amid visits', ...(await compare(kept, last, 5, visitAgain)) });

  const reports = [];
  for (let asking = 0; asking < 11; asking++) reports.push(await timed(() => api.get('/v1/reports/hourly')));
  const { points } = reports[0].answer;
  assert.ok(points.slice(0, -2).every(({ count }) => count === USERS_PER_BATCH));
  printRow({
    work: `The hourly report of ${points.length} hours`,
    rollcall: ms(median(reports.map((one) => one.ms))),
  });

  const keys = await stage.redis.keys('rollcall:*Z');
  const used = await storedBytes(stage.redis);
  await stage.redis.del(keys);
  const bytes = used - (await storedBytes(stage.redis));
  printRow({ work: `Memory of ${keys.length} minutes and hours`, rollcall: megabytes(bytes) });
}
