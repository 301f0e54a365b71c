import { bodyOf } from '../../support/api';
import { useCluster } from '../../support/cluster';
import { compareWithModel, POPULATIONS } from '../../support/model-comparison';
import { Service, useRedis } from '../../support/service';

const seed = Number(process.env.SEED ?? 1);
const PACKING = { PACK_AFTER_DAYS: '2' };

const run = (from, length) => Array.from({ length }, (_, index) => from + index);

/** On the edges of containers and pieces, and high enough that packing halves every day. */
const INTEGERS = [0, 7, ...run(65_500, 80), ...run(999_900, 200), 3_000_001];
/** The offsets of string ids then lie in two pieces as well. */
const FIRST_OFFSET = 999_900;

async function compareOnPackedDays(service, users) {
  // The schedule packs once a day, and a run also packs the late writes of each round.
  const tick = service.tick.bind(service);
  service.tick = async () => {
    await tick();
    bodyOf(await service.post('/v1/rollups/run'));
  };

  await compareWithModel(service, users, { seed, rounds: 4, asksAgain: true });

  const { events } = await service.ask('/v1/storage');
  expect(events.filter(({ packedDays }) => packedDays > 20)).toHaveLength(3);
}

describe('every answer on packed days equals a model on plain Sets, amid late writes and deletions', () => {
  describe('flat', () => {
    const fixture = useRedis();

    it('with integer ids', async () => {
      await compareOnPackedDays(await fixture.start(PACKING), INTEGERS);
      expect(await fixture.redis.client.keys('*scratch*')).toEqual([]);
    });

    it('with string ids', async () => {
      await fixture.redis.client.set('rollcall:next-offset', FIRST_OFFSET);
      await compareOnPackedDays(await fixture.start({ ...PACKING, USER_IDS: 'string' }), POPULATIONS.string);
    });
  });

  describe('sharded, on a cluster', () => {
    const fixture = useCluster();
    let service;
    afterEach(() => service.stop());

    it.each([
      ['integer', INTEGERS],
      ['string', POPULATIONS.string],
    ])('with %s ids', async (USER_IDS, users) => {
      service = await Service.start({ ...fixture.cluster.settings, ...PACKING, USER_IDS });
      await compareOnPackedDays(service, users);
      expect(await fixture.cluster.keys('*scratch*')).toEqual([[], [], []]);
    });
  });
});
