import { bodyOf } from '../support/api';
import { cacheUseDuring, TODAY, YESTERDAY } from '../support/repeated.questions';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { assign, range, setTraits } from '../support/traits';

const fixture = useRedis();

const unit = 'workspace';
const daily = async (api, filter?) =>
  (await api.report('active', { from: YESTERDAY, unit, filter })).points.map(({ count }) => count);
const groups = async (api, segment) =>
  bodyOf(await api.post('/v1/segments/groups', { segment, by: unit })).groups;

describe('a question about accounts that is asked again', () => {
  const FAR = 1_000_003;
  async function start() {
    const service = await fixture.start({ LAYOUT: 'sharded' });
    await service.record([1, 2, FAR], YESTERDAY);
    await assign(service, unit, [
      [1, 'acme'],
      [2, 'bolt'],
      [FAR, 'zeta'],
    ]);
    expect(await daily(service)).toEqual([3, 0]);
    return service;
  }

  it('reuses the finished days while visits arrive', async () => {
    const service = await start();
    await service.record([2, FAR]);

    expect(await cacheUseDuring(service, async () => expect(await daily(service)).toEqual([3, 2]))).toEqual({
      hits: 2,
      misses: 0,
    });
  });

  it.each([
    ['a move', (service) => setTraits(service, [FAR], { workspace: 'acme' })],
    ['an erasure', (service) => service.post('/v1/users/erase', { userIds: [FAR] })],
    [
      "another program's write to a finished day",
      () => fixture.redis.client.setbit('{1}user:view:2020-5-19', 3, 0),
    ],
  ])('reads only the shard of %s again', async (_, change) => {
    const service = await start();
    await change(service);

    expect(await cacheUseDuring(service, async () => expect(await daily(service)).toEqual([2, 0]))).toEqual({
      hits: 1,
      misses: 1,
    });
  });

  it('counts the groups of a finished range once for all pages', async () => {
    const service = await start();
    const segment = { from: YESTERDAY, to: YESTERDAY };
    const first = await groups(service, segment);
    await service.record([1]);

    expect(
      await cacheUseDuring(service, async () => expect(await groups(service, segment)).toEqual(first)),
    ).toEqual({ hits: 2, misses: 0 });
  });
});

describe('a user who moves during a question, at whichever step', () => {
  async function race({ prepare, ask, move }) {
    const tap = await Tap.before(fixture.redis);
    const [slow, other] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    await other.record([1], YESTERDAY);
    const answers = new Set();
    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await other.delete(`/v1/traits/${unit}`);
      await prepare(other, slow);
      hasRaced = await tap.interleave({
        nth,
        work: async () => answers.add(JSON.stringify(await ask(slow))),
        other: () => setTraits(other, [1], move),
      });
    }
    return [...answers].sort().map((answer) => JSON.parse(answer));
  }

  it('is in the old group or in the new one, which nobody had before', async () => {
    const answers = await race({
      prepare: (other) => setTraits(other, [1], { workspace: 'old' }),
      ask: (api) => groups(api, { from: YESTERDAY }),
      move: { workspace: 'new' },
    });

    expect(answers).toEqual([[{ value: 'new', count: 1 }], [{ value: 'old', count: 1 }]]);
  });

  it('is selected by a number, if both the old one and the new one match', async () => {
    const answers = await race({
      prepare: (other) => setTraits(other, [1], { workspace: 5 }),
      ask: (api) => api.countSegment({ trait: unit, gte: 5 }),
      move: { workspace: 6 },
    });

    expect(answers).toEqual([1]);
  });

  it('is selected by a number among hundreds, though each step of the question brings a new one', async () => {
    const tap = await Tap.before(fixture.redis);
    const [slow, other] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    await assign(
      other,
      'spend',
      range(300).map((user) => [user, user]),
    );
    let [spend, isAsking] = [1_000, true];
    const asked = slow.countSegment({ trait: 'spend', gte: 100 }).finally(() => (isAsking = false));
    while (isAsking) {
      const release = await Promise.race([tap.hold(/./), asked.then(() => undefined)]);
      await setTraits(other, [200], { spend: ++spend });
      release?.();
    }
    tap.disarm();

    expect(await asked).toBe(200);
    expect(spend).toBeGreaterThan(1_005);
  });

  it('does not leave their kept past in the old account, and take today to the new one', async () => {
    const ask = async (api) => (await api.report('lifecycle', { from: TODAY, unit })).points[0].returning;
    const answers = await race({
      prepare: async (other, slow) => {
        await other.delete(`/v1/users/1/days/${TODAY}`);
        // The values have as many digits after the move as before it.
        await assign(other, unit, [
          [1, 'old'],
          [2, 'new'],
        ]);
        expect(await ask(slow)).toBe(0);
        await other.record([1]);
      },
      ask,
      move: { workspace: 'new' },
    });

    expect(answers).toEqual([1]);
  });
});
