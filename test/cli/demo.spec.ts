import { Redis } from 'ioredis';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { simulate } from '../../src/cli/demo.simulation';
import { Command, runCommand } from '../support/command';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis();

describe('rollcall demo', () => {
  it('prints the rollups that Redis holds, serves them, and leaves real data alone', async () => {
    const directory = temporaryDirectory();
    const settings = { REDIS_URL: fixture.redis.url, DATA_DIR: directory };
    const demo = new Command(['demo', '--users', '5000', '--days', '30'], settings);
    const api = await demo.api();
    const [, socket] = /redis-cli -s (\S+)/.exec(demo.stdout);

    const redis = new Redis({ path: socket });
    for (const name of ['week_logined', 'month_loginOnce']) {
      const { userIds } = await api.ask(`/v1/rollups/${name}/users`);
      expect(demo.stdout).toContain(`${name}: ${await redis.bitcount(name)} users`);
      expect(demo.stdout).toContain(`first 50: ${userIds.join(' ')}\n`);
    }
    redis.disconnect();
    expect(await api.count({ match: 'ever' })).toBe(5000);
    expect((await api.ask('/v1/events')).events.map(({ name }) => name)).toEqual([
      'activate',
      'purchase',
      'signup',
      'view',
    ]);

    const { steps } = await api.report('funnel', { steps: ['signup', 'activate', 'purchase'], from: '-30d' });
    const [signups, activations, purchases] = steps.map(({ count }) => count);
    expect([signups, activations < signups, purchases < activations, purchases > 0]).toEqual([
      5000,
      true,
      true,
      true,
    ]);
    for (const trait of ['plan', 'country', 'onboarding'])
      expect(await api.countSegment({ trait })).toBe(5000);
    expect((await api.ask('/v1/saved-segments/regulars')).rollup.count).toBe(
      await api.count({ from: '-30d', to: 'yesterday', minDays: 10 }),
    );

    expect((await demo.stop('SIGINT')).code).toBe(0);
    expect(existsSync(dirname(socket))).toBe(false);
    expect(await fixture.redis.client.dbsize()).toBe(0);
    expect(readdirSync(directory)).toEqual([]);
    rmSync(directory, { recursive: true });
  });

  it('refuses fewer than 30 days', async () => {
    const { code, stderr } = await runCommand(['demo', '--days', '29'], {});

    expect([code, stderr]).toEqual([1, expect.stringMatching(/--days.*from 30/)]);
  });
});

describe('the simulation', () => {
  const MONDAY = 18_400;
  const history = (seed) => [...simulate(2_000, { from: MONDAY, to: MONDAY + 42 }, seed)];

  it('gives one history for one seed', () => {
    expect(history(7)).toEqual(history(7));
    expect(history(7)).not.toEqual(history(8));
  });

  it.each([
    ['plan', 'pro', 'free'],
    ['country', 'JP', 'IN'],
    ['onboarding', 'guided', 'control'],
  ])('keeps more users whose %s is %s than %s', (trait, better, worse) => {
    const days = [...simulate(20_000, { from: MONDAY, to: MONDAY + 42 }, 1)];
    const stayed = new Set(days.slice(-7).flatMap(({ visitors }) => visitors));
    const early = days.slice(0, 21).flatMap(({ newcomers }) => newcomers);
    const retentionOf = (value) => {
      const cohort = early.filter(({ traits }) => traits[trait] === value);
      return cohort.filter(({ user }) => stayed.has(user)).length / cohort.length;
    };

    expect(retentionOf(better)).toBeGreaterThan(1.15 * retentionOf(worse));
  });

  it('is quieter on a Saturday than on the Tuesday before', () => {
    const days = history(1);

    expect(days[40].visitors.length).toBeLessThan(days[36].visitors.length);
  });
});
