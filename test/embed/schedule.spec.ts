import { Clock } from '../../src/calendar/clock';
import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

const CHECK_EVERY_MS = 10_000;
const REAL_TIMERS = ['hrtime', 'nextTick', 'performance', 'queueMicrotask'].concat(
  ['Immediate', 'Timeout'].flatMap((kind) => [`set${kind}`, `clear${kind}`]),
);
const runsOfMonth = async () =>
  Number(await fixture.redis.client.hget('rollcall:rollup-runs', 'month_loginOnce:successes'));

// The module has no clock to inject, so the test sets the process's date, and fires its intervals.
beforeEach(() => jest.useFakeTimers({ now: Date.parse('2020-05-20T12:00Z'), doNotFake: REAL_TIMERS }));
afterEach(() => jest.useRealTimers());

it('runs the rollups once a day among embedded and served replicas', async () => {
  const { url: redisUrl, client } = fixture.redis;
  const service = await fixture.start({}, new Clock());
  // A replica whose first run finds the lock taken builds at a later check, so each run ends before the next start.
  const startReplica = async () => {
    const host = await hosts.start({ redisUrl });
    await host.rollcall.getRollupStatus();
    return host;
  };
  const replicas = [await startReplica(), await startReplica()];
  await service.record([7]);
  for (const { rollcall } of replicas) await rollcall.runRollups();
  const isUnlocked = async () => expect(await client.keys('*lock*')).toEqual([]);
  await eventually(isUnlocked);
  const runs = await runsOfMonth();
  const checkEmbedded = async (expectedRuns) => {
    jest.advanceTimersByTime(CHECK_EVERY_MS);
    expect(await runsOfMonth()).toBe(expectedRuns);
  };

  jest.setSystemTime(Date.parse('2020-05-21T00:00Z'));
  await eventually(() => checkEmbedded(runs + 1));
  expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 1, precomputed: true });
  await service.tick();
  expect(await runsOfMonth()).toBe(runs + 1);

  jest.setSystemTime(Date.parse('2020-05-22T00:00Z'));
  await Promise.all([service.tick(), eventually(() => checkEmbedded(runs + 2))]);
  await hosts.closeAll();
  expect(await runsOfMonth()).toBe(runs + 2);
});

it("asks the dashboard's questions in advance only in a service", async () => {
  const { url: redisUrl, client } = fixture.redis;
  await client.setbit('user:view:2020-5-19', 7, 1);
  const { rollcall } = await hosts.start({ redisUrl });
  await eventually(async () => expect(await client.getbit('month_loginOnce', 7)).toBe(1));
  const service = await fixture.start({}, new Clock());
  const reportsRun = 'rollcall_query_duration_seconds_count{kind="heavy"}';

  await eventually(async () => expect(await service.ask('/metrics')).toContain(reportsRun));
  expect(await (await rollcall.getMetrics()).text()).not.toContain(reportsRun);
});
