import { bodyOf } from '../support/api';
import { eventually } from '../support/eventually';
import { forThisTest, rounds, startService } from '../support/faults';
import { daysBetween } from '../support/model';
import { TestRedis } from '../support/redis';
import { Tap } from '../support/tap';
import { Traces } from '../support/traces';

const HISTORY = daysBetween('2020-04-10', '2020-05-19');
/** An erasure sweeps the first before the second. */
const [EARLY, LATE] = [HISTORY[0], HISTORY.at(-1)];
const POOL = 400;
/** So many ids make an erasure take them in two parts, and the days a few at a time. */
const CROWD = 260;

const login = (api, userId, at) =>
  eventually(async () => bodyOf(await api.post('/v1/logins', { userId, at })));
const csvOf = (user) => `user_id,date\n${user},${EARLY}\n${user},${LATE}\n`;

/** Each with the days that the user may have afterwards. */
const RIVALS = {
  'two logins': {
    run: (api, user) => login(api, user, EARLY).then(() => login(api, user, LATE)),
    outcomes: [[], [LATE], [EARLY, LATE]],
  },
  // Its rows are logins in no particular order.
  'an import': {
    run: async (api, user) =>
      bodyOf(
        await api.send('POST', '/v1/imports', { body: csvOf(user), headers: { 'content-type': 'text/csv' } }),
      ),
    outcomes: [[], [EARLY], [LATE], [EARLY, LATE]],
  },
  'a rollup run': {
    run: (api) =>
      api
        .post('/v1/rollups/run')
        .then(bodyOf)
        .then(() => api.tick()),
    outcomes: [[]],
  },
};

const SETUPS = [
  { USER_IDS: 'integer', LAYOUT: 'sharded' },
  { USER_IDS: 'string', LAYOUT: 'flat' },
  { USER_IDS: 'integer', LAYOUT: 'flat' },
  { USER_IDS: 'string', LAYOUT: 'sharded' },
].slice(0, rounds(2, 4));

describe.each(SETUPS)('with $USER_IDS ids, $LAYOUT, an erasure', (settings) => {
  const isString = settings.USER_IDS === 'string';
  const usersFrom = (first, length) =>
    Array.from({ length }, (_, n) => (isString ? `u${first + n}` : first + n));

  it.each(Object.entries(RIVALS))(
    'and %s give one order of the two, wherever they meet',
    async (_, rival) => {
      const redis = await forThisTest(TestRedis.start());
      const [tap, traces] = [await Tap.before(redis), new Traces(redis.client)];
      const held = await startService({ ...settings, REDIS_URL: tap.url });
      const free = await startService({ ...settings, REDIS_URL: redis.url });
      // In this order, each user's offset is their number.
      const [pool, crowd] = [usersFrom(0, POOL), usersFrom(POOL, CROWD)];
      for (const day of HISTORY) await free.record(pool, day);
      const inMonth = new Set(pool);
      const erase = async (api, user) =>
        bodyOf(await api.post('/v1/users/erase', { userIds: [user, ...crowd] }));
      const seen = new Set();
      let offset = 0;

      for (const [outer, inner] of [
        [erase, rival.run],
        [rival.run, erase],
      ]) {
        for (let nth = 1, hasMet = true; hasMet; nth += rounds(3, 1), offset++) {
          const user = pool[offset];
          if (outer === erase) await free.record(crowd, '2020-01-01', 'crowd');
          await free.tick();
          const work = () => eventually(() => outer(held, user));

          hasMet = await tap.interleave({ nth, work, other: () => inner(free, user) });

          const { days } = await free.ask(`/v1/users/${user}`, { from: EARLY, to: LATE });
          expect(rival.outcomes).toContainEqual(days);
          seen.add(days.length);
          await expectTraces(traces, user, offset, days);
          if (!days.includes(LATE)) inMonth.delete(user);
          const listed = await free.list({ limit: POOL }, '/v1/rollups/month_loginOnce/users');
          expect(new Set(listed)).toEqual(inMonth);
          expect(await free.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: inMonth.size });
          expect(await free.list({ to: EARLY, limit: POOL })).toHaveLength(await free.count({ to: EARLY }));
        }
      }

      // Both orders came about.
      expect([...seen]).toEqual(expect.arrayContaining([0, rival.outcomes.at(-1).length]));
    },
  );

  async function expectTraces(traces, user, offset, days) {
    const dayKeys = isString ? [] : days.map((day) => `user:view:${day.replaceAll('-0', '-')}`);
    expect((await traces.bitmapsWith(offset)).sort()).toEqual(dayKeys);
    if (!isString) return;
    const { proposed, owned } = await traces.entriesOf(user);
    expect(owned).toEqual(proposed);
    expect(owned).toHaveLength(Math.min(days.length, 1));
  }
});
