import { useCluster } from '../support/cluster';
import { recordsOf, upload } from '../support/import';
import { Service } from '../support/service';

const fixture = useCluster();
let service;

afterEach(() => service.stop());

describe('on a cluster of three masters', () => {
  it.each([
    [{ USER_IDS: 'integer' }, (index) => (index % 3) * 1_000_000 + index],
    [{ USER_IDS: 'string' }, (index) => `user-${index}`],
    [{ USER_IDS: 'string', PACK_AFTER_DAYS: '2' }, (index) => `user-${index}`],
  ])('takes an import and a batch, with %j', async (variables, idOf) => {
    service = await Service.start({ ...fixture.cluster.settings, ...variables });
    const ids = Array.from({ length: 2_500 }, (_, index) => idOf(index));
    const rows = ids.map((id) => `${id},2020-05-10,Signed {Up}\n`).join('');
    const batch = [{ type: 'track', userId: ids[1], event: '登录' }];

    await upload(service, `user_id,date,event\n${rows}`);
    await service.send('POST', '/v1/batch', { body: JSON.stringify({ batch }) });

    const { 'Signed {Up} 2020-05-10': imported, ...others } = await recordsOf(service);
    expect(imported.toSorted()).toEqual(ids.toSorted());
    expect(others).toEqual({ '登录 2020-05-20': [ids[1]] });
  });

  it('spreads the shards over all masters, and finds them all from one seed', async () => {
    service = await Service.start({ REDIS_CLUSTER: `127.0.0.1:${fixture.cluster.masters[0].port}` });

    await service.record(Array.from({ length: 30 }, (_, shard) => shard * 1_000_000));

    const days = await fixture.cluster.keys('*user:view:2020-5-20');
    expect(days.map((keys) => keys.length)).toEqual([13, 10, 7]);
    expect(await service.count()).toBe(30);
  });
});
