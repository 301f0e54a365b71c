import { bodyOf, refusal } from '../support/api';
import { useRedis } from '../support/service';
import { idsFrom } from '../support/worked-example';

const fixture = useRedis();

const contains = async (service, segment, userIds) =>
  bodyOf(await service.post('/v1/segments/contains', { segment, userIds })).contains;

describe.each([
  [{}, [1, 2, 3, 4]],
  [{ LAYOUT: 'sharded' }, [1, 2_000_000, 740_000_000, 9_000_000]],
  [{ USER_IDS: 'string' }, ['ann', 'bo', 'cy', 'stranger']],
])('with %j', (settings, [regular, visitor, silent, stranger]) => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared(settings);
    await service.record([regular], 'yesterday');
    await service.record([regular, visitor]);
    await service.record([regular], '2019-01-02', 'Signed Up');
    bodyOf(
      await service.post('/v1/traits', { userIds: [regular, silent], traits: { plan: 'pro', seats: 5 } }),
    );
  });

  it('says of each id, in order, whether it is in the segment', async () => {
    const ids = [stranger, regular, visitor, silent, regular];

    expect(await contains(service, { from: '-6d', minStreak: 2 }, ids)).toEqual([
      false,
      true,
      false,
      false,
      true,
    ]);
    expect(await contains(service, { trait: 'seats', in: [5] }, ids)).toEqual([
      false,
      true,
      false,
      true,
      true,
    ]);
    expect(await contains(service, { from: '-6d' }, [])).toEqual([]);
  });

  it('finds in `not` a user with only a trait, and not a stranger', async () => {
    expect(await contains(service, { not: { from: '-6d' } }, [silent, stranger])).toEqual([true, false]);
  });

  it('gives all that is stored of a user', async () => {
    expect(await service.ask(`/v1/users/${regular}/events`)).toEqual({
      userId: regular,
      events: [
        { name: 'Signed Up', days: ['2019-01-02'] },
        { name: 'view', days: ['2020-05-19', '2020-05-20'] },
      ],
      traits: { plan: 'pro', seats: '5' },
    });
    expect(await service.ask(`/v1/users/${stranger}/events`)).toEqual({
      userId: stranger,
      events: [],
      traits: {},
    });
  });

  it('gives a profile over any event, with the traits', async () => {
    expect(await service.ask(`/v1/users/${regular}`, { event: '*' })).toMatchObject({
      firstSeen: '2019-01-02',
      currentStreak: 2,
      traits: { plan: 'pro', seats: '5' },
    });
    expect(await service.ask(`/v1/users/${regular}/days/2019-01-02`, { event: '*' })).toEqual({
      active: true,
    });
  });
});

it('refuses a bad id, and more than 1,000', async () => {
  const service = await fixture.start();
  const ask = (userIds) => service.post('/v1/segments/contains', { segment: { from: 'today' }, userIds });

  expect(await ask([1, 'two'])).toMatchObject(refusal(400, 'userIds[1]'));
  expect(await ask(idsFrom(0, 1_001))).toMatchObject(refusal(413, 'userIds', '1,000'));
  expect((await ask(idsFrom(0, 1_000))).body.contains).toHaveLength(1_000);
});

it('passes no queue', async () => {
  const service = await fixture.start();
  await service.record([1]);

  expect(await contains(service, { from: '-999d' }, [1])).toEqual([true]);
  expect(await service.metrics()).not.toHaveProperty(['rollcall_query_duration_seconds_count{kind="heavy"}']);
});
