import { createClient } from '../../src/client';
import { bodyOf, refusal } from '../support/api';
import { TestCluster } from '../support/cluster';
import { forThisTest, startService } from '../support/faults';
import { useRedis } from '../support/service';

const fixture = useRedis({ 'maxmemory-policy': 'noeviction' });

const FUNNEL = 'view=funnel&steps=signup&steps=purchase&from=-29d';

const create = (service, name, query = FUNNEL) => service.post('/v1/pins', { name, query });
const update = (service, id, json) => service.send('PATCH', `/v1/pins/${id}`, { json });
const pinsOf = async (service) => (await service.ask('/v1/pins')).pins;
const namesOf = async (service) => (await pinsOf(service)).map(({ name }) => name);

async function pin(service, ...names) {
  const pins = [];
  for (const name of names) pins.push(bodyOf(await create(service, name)));
  return pins;
}

describe('the board', () => {
  it.each(['flat', 'sharded'])('is shared by replicas, with its text as it came (%s)', async (LAYOUT) => {
    const [one, other] = [await fixture.start({ LAYOUT }), await fixture.start({ LAYOUT })];
    const given = [
      { name: 'Sales', query: FUNNEL },
      { name: '__proto__', query: '' },
      { name: '<b>"登录" / 1%</b>', query: 'filter=%7B%22saved%22%3A%22gone%22%7D&%zz=é+\\' },
    ];
    expect(await pinsOf(other)).toEqual([]);

    const created = [];
    for (const { name, query } of given) created.push((await create(one, name, query)).body);

    expect(created).toEqual(given.map((fields) => ({ id: expect.any(String), ...fields })));
    expect(await pinsOf(other)).toEqual(created);
  });

  it('is kept on a Cluster', async () => {
    const { settings } = await forThisTest(TestCluster.start());
    const service = await startService({ ...settings, LAYOUT: 'sharded' });
    const [a, b, c] = await pin(service, 'a', 'b', 'c');

    bodyOf(await update(service, c.id, { position: 0 }));
    bodyOf(await service.delete(`/v1/pins/${b.id}`));

    expect(await pinsOf(service)).toEqual([c, a]);
  });

  it('renames, moves, changes and removes pins through the client', async () => {
    const service = await fixture.start();
    const client = createClient({ baseUrl: service.url });
    const [a, b, c] = await pin(service, 'a', 'b', 'c');

    expect(await client.updatePin({ id: b.id, name: 'B' })).toEqual({ ...b, name: 'B' });
    expect(await namesOf(service)).toEqual(['a', 'B', 'c']);
    await client.updatePin({ id: c.id, name: 'c', position: 0 });
    expect(await namesOf(service)).toEqual(['c', 'a', 'B']);
    await client.updatePin({ id: c.id, position: 1 });
    expect(await namesOf(service)).toEqual(['a', 'c', 'B']);
    await client.updatePin({ id: a.id, name: 'A', position: 1e15 });
    expect(await namesOf(service)).toEqual(['c', 'B', 'A']);
    await client.deletePin({ id: b.id });
    expect(await client.listPins()).toEqual({ pins: [c, { ...a, name: 'A' }] });
    await client.updatePin({ id: c.id, query: '' });
    expect(await pinsOf(service)).toEqual([
      { ...c, query: '' },
      { ...a, name: 'A' },
    ]);
  });

  it('refuses a name that is taken, and changes nothing', async () => {
    const service = await fixture.start();
    const pins = await pin(service, 'a', 'b');

    expect(await create(service, 'a', '')).toMatchObject(refusal(409, 'already', '"a"'));
    expect(await update(service, pins[1].id, { name: 'a', position: 0 })).toMatchObject(refusal(409, '"a"'));
    expect(await pinsOf(service)).toEqual(pins);
  });

  it('does not take a new pin for a removed one', async () => {
    const service = await fixture.start();
    const [removed] = await pin(service, 'a');
    await service.delete(`/v1/pins/${removed.id}`);
    const pins = await pin(service, 'a');

    expect(await update(service, removed.id, { name: 'b' })).toMatchObject(refusal(404, 'removed'));
    expect((await service.delete(`/v1/pins/${removed.id}`)).status).toBe(204);
    expect(await pinsOf(service)).toEqual(pins);
  });

  it('loses no change, gives no name twice and keeps its limit, when two replicas write at once', async () => {
    const replicas = [await fixture.start(), await fixture.start()];
    const onBoth = (items, work) => Promise.all(items.map((item, index) => work(replicas[index % 2], item)));
    const statusesOf = (replies) => replies.map(({ status }) => status).sort();

    expect(statusesOf(await onBoth(['a', 'a', 'a', 'a'], create))).toEqual([200, 409, 409, 409]);
    const replies = await onBoth([...Array(50).keys()].map(String), create);
    expect(replies.filter(({ status }) => status !== 200)).toMatchObject([refusal(400, 'limit is 50 pins')]);

    const [removed, ...others] = await pinsOf(replicas[0]);
    await Promise.all([
      onBoth(others, (replica, { id, name }) => update(replica, id, { name: `${name}!`, position: 0 })),
      replicas[1].delete(`/v1/pins/${removed.id}`),
    ]);
    expect((await namesOf(replicas[0])).sort()).toEqual(others.map(({ name }) => `${name}!`).sort());
  });

  it('takes a name and a query up to their limits, and refuses what else it cannot keep', async () => {
    const service = await fixture.start();
    const longest = bodyOf(await create(service, 'n'.repeat(100), 'é'.repeat(4_000)));

    for (const name of ['', ' a', 'a\nb', '\ud800', 'n'.repeat(101), 7, null]) {
      expect(await create(service, name)).toMatchObject(refusal(400, 'name must be', '100'));
      expect(await update(service, longest.id, { name })).toMatchObject(refusal(400, 'name must be'));
    }
    for (const query of ['é'.repeat(4_001), 'a\n', { view: 'funnel' }, null]) {
      expect(await create(service, 'a', query)).toMatchObject(refusal(400, 'query must be', '8,000'));
    }
    for (const position of [-1, 0.5, '0', null]) {
      expect(await update(service, longest.id, { position })).toMatchObject(refusal(400, 'position must be'));
    }
    expect(await pinsOf(service)).toEqual([longest]);
  });

  it('can be read and cleared while Redis is full', async () => {
    const service = await fixture.start();
    const [a, b] = await pin(service, 'a', 'b');
    await fixture.redis.client.config('SET', 'maxmemory', 1);
    try {
      expect((await service.delete(`/v1/pins/${a.id}`)).status).toBe(204);
      expect(await pinsOf(service)).toEqual([b]);
    } finally {
      await fixture.redis.client.config('SET', 'maxmemory', 0);
    }
  });

  it('is one key under the prefix, which does not fix the settings', async () => {
    const pins = await pin(await fixture.start({ KEY_PREFIX: 'a:' }), 'a');
    await fixture.stopServices();

    expect(await fixture.redis.client.keys('*pins*')).toEqual(['a:rollcall:pins']);
    expect(await pinsOf(await fixture.start({ KEY_PREFIX: 'b:' }))).toEqual([]);
    const changed = await fixture.start({ KEY_PREFIX: 'a:', USER_IDS: 'string', LAYOUT: 'sharded' });
    await changed.record(['ada']);
    expect(await pinsOf(changed)).toEqual(pins);
    expect(JSON.parse(await fixture.redis.client.get('a:rollcall:format')).version).toBe(1);
  });

  it('outlives dropped days, erasure, the removal of its events and a repair', async () => {
    const service = await fixture.start({ KEEP_DAYS: '40' });
    await service.record([1, 2], '-39d', 'signup');
    const pins = await pin(service, 'a');

    service.clock.set('2020-05-25T12:00:00Z');
    bodyOf(await service.post('/v1/rollups/run'));
    expect(await fixture.redis.client.keys('user:signup:*')).toEqual([]);
    bodyOf(await service.post('/v1/users/erase', { userIds: [1] }));
    bodyOf(await service.delete('/v1/events/signup'));

    expect(await pinsOf(service)).toEqual(pins);
  });
});
