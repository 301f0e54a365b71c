import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from '../support/command';
import { DataDir } from '../support/data-dir';
import { recordsOf } from '../support/import';

/** Serves six weeks, from one Monday to another. */
function demo(users, seed) {
  const CLOCK_FILE = join(new DataDir().parent, 'clock');
  writeFileSync(CLOCK_FILE, '2020-06-29T12:00:00Z');
  const NODE_OPTIONS = `--require "${require.resolve('../support/file-clock.cjs')}"`;
  const args = ['demo', '--days', '42', '--users', String(users), '--seed', String(seed)];
  return new Command(args, { CLOCK_FILE, NODE_OPTIONS }).api();
}

describe("the demo's simulation", () => {
  it('gives one history for one seed', async () => {
    const historyOf = async (seed) => {
      const api = await demo(2_000, seed);
      return [await recordsOf(api), await api.listSegment({ trait: 'plan', in: ['pro'] })];
    };

    const [first, again, other] = await Promise.all([7, 7, 8].map(historyOf));

    expect(again).toEqual(first);
    expect(other).not.toEqual(first);
  });

  it.each([
    ['plan', 'pro', 'free'],
    ['country', 'JP', 'IN'],
  ])('keeps more users whose %s is %s than %s', async (trait, better, worse) => {
    const api = await demo(20_000, 1);
    const retentionOf = async (value) => {
      const cohort = [
        { event: 'signup', from: '-42d', to: '-22d' },
        { trait, in: [value] },
      ];
      const stayed = await api.countSegment({ and: [...cohort, { from: '-6d' }] });
      return stayed / (await api.countSegment({ and: cohort }));
    };

    expect(await retentionOf(better)).toBeGreaterThan(1.15 * (await retentionOf(worse)));
  });

  it('has an experiment with one modest winner, and first steps that go with staying or leaving', async () => {
    const api = await demo(20_000, 1);
    const entry = { event: 'signup', from: '-42d' };

    const { arms, warnings } = await api.report('experiment', {
      ...entry,
      by: 'onboarding',
      goal: 'activate',
    });
    expect(warnings).toBeUndefined();
    expect(arms).toMatchObject([
      { value: 'control' },
      { value: 'guided', versusControl: { significant: true } },
      { value: 'video', versusControl: { significant: false } },
    ]);
    expect(arms[1].rate / arms[0].rate).toBeGreaterThan(1);
    expect(arms[1].rate / arms[0].rate).toBeLessThan(1.15);
    const { signals } = await api.report('signals', entry);
    const intervalOf = (name) => signals.find(({ event }) => event === name).interval;
    expect(intervalOf('invite')[0]).toBeGreaterThan(intervalOf('import')[1]);
    expect(intervalOf('import')[0]).toBeGreaterThan(0);
    expect(intervalOf('ask_for_help')[1]).toBeLessThan(0);
  });

  it('keeps more of those who sign up in an app, and loses more of the web at weekends', async () => {
    const api = await demo(20_000, 1);
    async function figuresOf(platform) {
      const where = { platform: [platform] };
      const cohort = { event: 'signup', from: '-42d', to: '-22d', where };
      const usersOn = (day) => api.countSegment({ from: day, to: day, where });
      return {
        stayed:
          (await api.countSegment({ and: [cohort, { from: '-6d' }] })) / (await api.countSegment(cohort)),
        weekend: (await usersOn('2020-06-27')) / (await usersOn('2020-06-23')),
      };
    }

    const [web, ios] = [await figuresOf('web'), await figuresOf('ios')];
    expect(ios.stayed).toBeGreaterThan(1.15 * web.stayed);
    expect(ios.weekend).toBeGreaterThan(1.5 * web.weekend);
  });

  it('is quieter on a Saturday than on the Tuesday before', async () => {
    const api = await demo(2_000, 1);
    const usersOn = (day) => api.count({ from: day, to: day });

    expect(await usersOn('2020-06-27')).toBeLessThan(await usersOn('2020-06-23'));
  });
});
