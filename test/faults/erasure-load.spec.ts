import { bodyOf } from '../support/api';
import { forThisTest, rounds, startService } from '../support/faults';
import { userOf } from '../support/history';
import { Load } from '../support/load';
import { daysBetween } from '../support/model';
import { TestRedis } from '../support/redis';

const DAYS = daysBetween('2020-05-08', '2020-05-19');
const RANGE = { event: 'raced', from: DAYS[0], to: DAYS.at(-1) };
/** Beyond the users of the load. */
const FIRST_USER = 3_000_000;

describe.each(['integer', 'string'])('erasures under load, with %s ids', (USER_IDS) => {
  it('keep the logins that followed them, and no others', async () => {
    const redis = await forThisTest(TestRedis.start());
    const start = () => startService({ REDIS_URL: redis.url, LAYOUT: 'sharded', USER_IDS });
    const [writer, eraser] = [await start(), await start()];
    const load = await Load.start(writer);

    /** Logs a user in day after day. Their erasure sets off once `before` logins are acknowledged. */
    async function race(userId, before) {
      let [sent, erasure] = [0, undefined];
      const erase = async () => {
        bodyOf(await eraser.post('/v1/users/erase', { userIds: [userId] }));
        return sent;
      };
      for (const at of DAYS) {
        if (sent++ === before) erasure = erase();
        bodyOf(await writer.post('/v1/logins', { userId, at, event: 'raced' }));
      }
      const sentBeforeItsEnd = await erasure;
      const { days } = await writer.ask(`/v1/users/${userId}`, RANGE);
      const erased = DAYS.length - days.length;
      expect(days).toEqual(DAYS.slice(erased));
      expect(erased).toBeGreaterThanOrEqual(before);
      expect(erased).toBeLessThanOrEqual(sentBeforeItsEnd);
      return days.length > 0 ? [userId] : [];
    }

    const survivors = [];
    for (let round = 0; round < rounds(1, 60); round++) {
      const races = [1, 2, 4, 6].map((before, n) =>
        race(userOf(USER_IDS, FIRST_USER + 4 * round + n), before),
      );
      const [kept] = await Promise.all([Promise.all(races), eraser.post('/v1/rollups/run').then(bodyOf)]);
      survivors.push(...kept.flat());
    }

    expect(new Set(await writer.list({ ...RANGE, limit: 1_000 }))).toEqual(new Set(survivors));
    expect(await writer.count(RANGE)).toBe(survivors.length);
    await load.verify();
  });
});
