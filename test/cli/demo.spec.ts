import { Redis } from 'ioredis';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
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
      'ask_for_help',
      'import',
      'invite',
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
    for (const trait of ['plan', 'country', 'onboarding', 'workspace', 'seats'])
      expect(await api.countSegment({ trait })).toBe(5000);
    const on = (...platform) => ({ event: '*', from: '-30d', where: { platform } });
    expect(await api.countSegment(on('web', 'ios', 'android'))).toBe(5000);
    expect(await api.countSegment({ and: [on('web'), on('ios')] })).toBeGreaterThan(100);
    const { values } = await api.ask('/v1/traits/workspace');
    expect(values[0].count).toBeGreaterThan(20 * values[values.length >> 1].count);
    const largest = { trait: 'workspace', in: [values[0].value] };
    expect(await api.countSegment({ and: [largest, { trait: 'seats', gte: values[0].count }] })).toBe(
      values[0].count,
    );
    expect((await api.ask('/v1/saved-segments/regulars')).rollup.count).toBe(
      await api.count({ from: '-30d', to: 'yesterday', minDays: 10 }),
    );
    const { points } = await api.report('hourly', { from: '-7d', to: 'yesterday' });
    expect(points.filter(({ count }) => count > 0)).toHaveLength(7 * 24);
    expect(points.at(15 - 24).count).toBeGreaterThan(3 * points.at(3 - 24).count);
    expect(await api.countSegment({ online: 5 })).toBeGreaterThan(0);
    expect(await api.countSegment({ and: [{ online: 5 }, { not: { from: 'yesterday' } }] })).toBe(0);
    expect((await api.ask('/v1/pins')).pins).toHaveLength(6);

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
