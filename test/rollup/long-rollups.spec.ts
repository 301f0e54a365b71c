import { bodyOf } from '../support/api';
import { eventually } from '../support/eventually';
import { daysBetween } from '../support/model';
import { useRedis } from '../support/service';
import { scriptNaming, Tap } from '../support/tap';

const fixture = useRedis();

/** Makes a day 12.5 MB long, so that a week is more than one script may read. */
const FAR = 100_000_000;
const WEEK = daysBetween('2020-05-13', '2020-05-19');

async function recordWeek(service) {
  for (const day of WEEK) await service.record(day === '2020-05-14' ? [1, 2, 9, FAR] : [1, 2, 3, FAR], day);
}

const countsOf = ({ client }) =>
  Promise.all(['week_logined', 'month_loginOnce'].map((key) => client.bitcount(key)));

/** How many days each script folded during some work. */
async function daysPerScript({ client }, work) {
  const [monitor, counts] = [await client.monitor(), [0]];
  let hasEnded = false;
  monitor.on('monitor', (_, [command, ...args], source) => {
    if (source !== 'lua') counts.push(0);
    if (command === 'BITOP')
      counts[counts.length - 1] += args.filter((key) => key.startsWith('user:')).length;
    hasEnded ||= command === 'echo';
  });
  await work();
  await client.echo('end');
  await eventually(() => expect(hasEnded).toBe(true));
  monitor.disconnect();
  return counts.filter(Boolean);
}

describe('rollups of long flat days', () => {
  it('are built a few days at a time', async () => {
    const service = await fixture.start();
    await recordWeek(service);

    const days = await daysPerScript(fixture.redis, () => service.post('/v1/rollups/run'));

    expect(Math.max(...days)).toBe(4);
    expect(await countsOf(fixture.redis)).toEqual([3, 5]);
    expect((await service.ask('/v1/rollups')).rollups).toMatchObject([{ current: true }, { current: true }]);
    expect(await fixture.redis.client.keys('*scratch*')).toEqual([]);
  });

  it.each([
    ['a user is erased', (other) => other.post('/v1/users/erase', { userIds: [9] }), 4],
    [
      'an early day gets a late write',
      (other) => other.post('/v1/logins', { userId: 8, at: '2020-05-13' }),
      6,
    ],
    [
      'their draft is evicted',
      async () => fixture.redis.client.del(await fixture.redis.client.keys('*scratch*')),
      5,
    ],
  ])('are right when %s just before the last step', async (_, fault, count) => {
    const tap = await Tap.before(fixture.redis);
    const [builder, other] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    await recordWeek(other);

    bodyOf(
      await tap.strike({
        before: scriptNaming('month_loginOnce', 'rollcall:scratch:'),
        work: () => builder.post('/v1/rollups/run'),
        fault: () => fault(other),
      }),
    );

    expect(await other.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count, precomputed: true });
  });
});
