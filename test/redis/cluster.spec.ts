import { useCluster } from '../support/cluster';
import { compareWithModel, POPULATIONS } from '../support/model-comparison';
import { Service } from '../support/service';

const fixture = useCluster();
let service;

afterEach(() => service.stop());

describe('on a cluster of three masters', () => {
  it.each([
    ['integer', POPULATIONS.sharded],
    ['string', POPULATIONS.string],
  ])('every answer equals the model, with %s ids', async (USER_IDS, users) => {
    service = await Service.start({ ...fixture.cluster.settings, USER_IDS });

    await compareWithModel(service, users, { rounds: 8 });

    expect(await fixture.cluster.keys('*scratch*')).toEqual([[], [], []]);
  });

  it('spreads the shards over all masters, and finds them all from one seed', async () => {
    service = await Service.start({ REDIS_CLUSTER: `127.0.0.1:${fixture.cluster.masters[0].port}` });

    await service.record(Array.from({ length: 30 }, (_, shard) => shard * 1_000_000));

    const days = await fixture.cluster.keys('*user:view:2020-5-20');
    expect(days.map((keys) => keys.length)).toEqual([13, 10, 7]);
    expect(await service.count()).toBe(30);
  });
});
