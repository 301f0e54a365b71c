import { refusal } from '../support/api';
import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { forThisTest } from '../support/faults';
import { useHosts } from '../support/host';
import { callsDuring } from '../support/redis-calls';
import { Service, useRedis } from '../support/service';
import { Tap } from '../support/tap';

const hosts = useHosts();
const fixture = useRedis();

/** So many keys that a scan has some twenty steps, each of which the tap can slow down. */
async function slowScans() {
  await fixture.redis.client.eval("for n = 1, 10000 do redis.call('SET', 'other:' .. n, 1) end", 0);
  const tap = await Tap.before(fixture.redis);
  return { REDIS_URL: tap.url, hurry: tap.slowDown(/^scan /i) };
}

describe('while the repair of a start is running', () => {
  it.each([
    { USER_IDS: 'integer', LAYOUT: 'flat' },
    { USER_IDS: 'string', LAYOUT: 'flat' },
    { USER_IDS: 'integer', LAYOUT: 'sharded' },
  ])('logins and named days are served, and all history waits, with %j', async (settings) => {
    const earlier = await fixture.start(settings);
    await earlier.record(['0'], 'yesterday');
    await earlier.tick();
    await fixture.stopServices();
    const tag = settings.LAYOUT === 'sharded' ? '{0}' : '';
    await fixture.redis.client.setbit(`${tag}user:view:2020-5-10`, 9, 1);
    const { REDIS_URL, hurry } = await slowScans();

    const service = await forThisTest(Service.open({ ...settings, REDIS_URL }));
    let answered = 0;
    const waiting = [
      // More of them than may run at once, so they must hold no place in a queue.
      ...Array.from({ length: 5 }, () => service.count({ match: 'ever' })),
      service.ask('/v1/events').then(({ events }) => events[0].firstDay),
    ].map((answer) => answer.finally(() => answered++));
    await service.record(['1']);

    expect(await service.count({ from: 'yesterday' })).toBe(2);
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 2, precomputed: false });
    expect(answered).toBe(0);
    hurry();
    expect(await Promise.all(waiting)).toEqual([3, 3, 3, 3, 3, '2020-05-10']);
  });

  it('a stop aborts it, and refuses those who wait', async () => {
    await (await fixture.start()).record([1]);
    await fixture.stopServices();
    const { REDIS_URL } = await slowScans();
    const command = new Command([], { REDIS_URL });
    const api = await command.listening();
    const waiting = api.get('/v1/active/count', { match: 'ever' });
    await eventually(async () => expect(await fixture.redis.info('cmdstat_scan')).toBeDefined());
    await api.ask('/health/ready');

    const calls = await callsDuring(fixture.redis, async () => expect((await command.stop()).code).toBe(0));

    expect(calls.scan ?? 0).toBeLessThan(5);
    expect(await waiting).toMatchObject(refusal(503, 'stopping'));
  });

  it('an application with the module closes without waiting for it', async () => {
    await (await fixture.start()).record([1]);
    await fixture.stopServices();
    const { REDIS_URL } = await slowScans();
    await fixture.redis.client.config('RESETSTAT');
    await hosts.start({ redisUrl: REDIS_URL });
    await eventually(async () => expect(await fixture.redis.info('cmdstat_scan')).toBeDefined());

    const calls = await callsDuring(fixture.redis, hosts.closeAll);

    expect(calls.scan ?? 0).toBeLessThan(5);
  });
});
