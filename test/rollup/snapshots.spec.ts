import { bodyOf } from '../support/api';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { save, setTraits } from '../support/traits';

const fixture = useRedis();

const KEY = 'rollcall:rollup:recent';
const RECENT = { segment: { from: '-2d' }, rollup: true };

const bitsAt = (key, bits) => Promise.all(bits.map((bit) => fixture.redis.client.getbit(key, bit)));
const bitcount = (key = KEY) => fixture.redis.client.bitcount(key);
const buildsOf = async (name) =>
  Number(await fixture.redis.client.hget('rollcall:rollup-runs', `saved:${name}:successes`));
const leftovers = async () =>
  (await fixture.redis.client.keys('*')).filter((key) => /:(draft|build):|lock/.test(key));

describe('a saved segment with rollup', () => {
  it('is written to its key when it is saved', async () => {
    const service = await fixture.start();
    await service.record([1, 2, 9_000_003]);
    await setTraits(service, [2, 9_000_003, 4], { plan: 'pro' });

    const { body } = await save(service, 'recent', {
      segment: { and: [RECENT.segment, { trait: 'plan' }] },
      rollup: true,
    });

    expect(body.rollup).toEqual({
      key: KEY,
      count: 2,
      computedAt: '2020-05-20T12:00:00.000Z',
      lastError: null,
    });
    expect(await bitsAt(KEY, [1, 2, 4, 9_000_003])).toEqual([0, 1, 0, 1]);
    expect([await fixture.redis.client.ttl(KEY), await leftovers()]).toEqual([-1, []]);
  });

  it('has a key in each shard', async () => {
    const service = await fixture.start({ LAYOUT: 'sharded', KEY_PREFIX: 'app:' });
    await service.record([1, 2, 12_000_005]);

    const { body } = await save(service, 'recent', RECENT);

    expect(body.rollup).toMatchObject({ key: `app:${KEY}`, count: 3 });
    expect([await bitcount(`app:{0}${KEY}`), await bitsAt(`app:{12}${KEY}`, [5])]).toEqual([2, [1]]);
  });

  it('stays as it was built until a run, while questions see every write', async () => {
    const service = await fixture.start();
    await service.record([1]);
    await save(service, 'recent', RECENT);
    await service.record([2]);
    await service.tick();
    expect([await bitcount(), await service.countSegment({ saved: 'recent' })]).toEqual([1, 2]);

    const { body } = await service.post('/v1/rollups/run');

    expect(body.snapshots).toMatchObject([
      { name: 'recent', key: KEY, count: 2, current: true, lastError: null },
    ]);
  });

  it.each([
    [
      'a segment that it uses changes',
      (service) => save(service, 'inner', { segment: { from: '-9d' } }),
      [1, 1],
    ],
    ['its key is lost', () => fixture.redis.client.del(KEY), [1, 0]],
  ])('is not current when %s, until it is built again', async (_, accident, bits) => {
    const service = await fixture.start();
    await service.record([1]);
    await service.record([2], '-5d');
    await save(service, 'inner', { segment: RECENT.segment });
    await save(service, 'middle', { segment: { saved: 'inner' } });
    await save(service, 'recent', { segment: { saved: 'middle' }, rollup: true });
    await save(service, 'unrelated', { segment: { event: 'none', from: '-2d' }, rollup: true });
    const currents = async () => (await service.ask('/v1/rollups')).snapshots.map(({ current }) => current);

    await accident(service);
    expect(await currents()).toEqual([false, true]);
    await service.tick();

    expect([await currents(), await bitsAt(KEY, [1, 2])]).toEqual([[true, true], bits]);
  });

  it('is built at midnight, once among three replicas', async () => {
    const first = await fixture.start();
    const replicas = [first, await fixture.start({}, first.clock), await fixture.start({}, first.clock)];
    await first.record([1], '-2d');
    await save(first, 'recent', RECENT);

    first.clock.set('2020-05-21T00:00:00Z');
    expect((await first.ask('/v1/rollups')).snapshots).toMatchObject([{ current: false, count: 1 }]);
    await Promise.all(replicas.map((replica) => replica.tick()));

    expect([await buildsOf('recent'), await fixture.redis.client.exists(KEY)]).toEqual([2, 0]);
  });

  it.each([
    ['is deleted', (service) => service.delete('/v1/saved-segments/recent')],
    ['is saved without rollup', (service) => save(service, 'recent', { segment: RECENT.segment })],
  ])('loses its key when it %s', async (_, change) => {
    const service = await fixture.start();
    await service.record([1]);
    await save(service, 'recent', RECENT);

    bodyOf(await change(service));

    expect(await fixture.redis.client.exists(KEY, 'rollcall:snapshots')).toBe(0);
    expect(await buildsOf('recent')).toBe(0);
  });

  it('is never seen half built, nor published with a part missing', async () => {
    const tap = await Tap.before(fixture.redis);
    const service = await fixture.start({ REDIS_URL: tap.url });
    await service.record([1]);
    await save(service, 'recent', RECENT);
    await service.record([2, 5_000_000]);

    await tap.strike({
      before: /draft:recent/,
      // The first packet begins the build, and the second writes the draft's first part.
      nth: 3,
      work: () => save(service, 'recent', RECENT),
      fault: async () => {
        expect([await bitcount('rollcall:draft:recent'), await bitcount()]).toEqual([2, 1]);
        await fixture.redis.client.del('rollcall:draft:recent');
      },
    });

    expect(await bitsAt(KEY, [1, 2, 5_000_000])).toEqual([1, 1, 1]);
  });

  it('loses an erased user at once, at whichever step of a build the erasure falls', async () => {
    const tap = await Tap.before(fixture.redis);
    const [builder, eraser] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    await eraser.record([1]);
    await save(builder, 'recent', RECENT);

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await eraser.record([7]);
      hasRaced = await tap.interleave({
        nth,
        work: async () => bodyOf(await save(builder, 'recent', RECENT)),
        other: async () => {
          bodyOf(await eraser.post('/v1/users/erase', { userIds: [7] }));
          expect(await bitsAt('rollcall:draft:recent', [7])).toEqual([0]);
        },
      });
      expect([nth, await bitsAt(KEY, [1, 7])]).toEqual([nth, [1, 0]]);
    }
  });

  it('shows a failed build in the status, the metrics and the log, and is built once it can be', async () => {
    const service = await fixture.start();
    await service.record([1]);
    await save(service, 'recent', RECENT);
    await save(service, 'until today', { segment: { from: 'today', to: '2020-05-20' }, rollup: true });

    service.clock.set('2020-05-21T00:00:00Z');
    await service.tick();

    expect((await service.ask('/v1/rollups')).snapshots).toMatchObject([
      { name: 'recent', current: true, lastError: null },
      {
        name: 'until today',
        current: false,
        count: 1,
        lastError: expect.stringContaining('must not be after'),
      },
    ]);
    expect(await service.metrics()).toMatchObject({
      'rollcall_rollup_failures_total{rollup="saved:recent"}': 0,
      'rollcall_rollup_failures_total{rollup="saved:until today"}': 2,
      'rollcall_rollup_last_success_timestamp_seconds{rollup="saved:recent"}':
        Date.parse('2020-05-21') / 1000,
    });
    expect(service.logs.filter((line) => /^error.*until today/.test(line))).toHaveLength(1);
    expect((await save(service, 'until today', RECENT)).body.rollup.lastError).toBeNull();
  });
});
