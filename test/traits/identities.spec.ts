import { bodyOf, refusal } from '../support/api';
import { useRedis } from '../support/service';
import { holdersOf, range, setTraits } from '../support/traits';

const fixture = useRedis();

const post = (service, users) => service.post('/v1/traits/batch', { users });
const identify = async (service, users) => bodyOf(await post(service, users));
const traitsOf = async (service, userId) => (await service.ask(`/v1/users/${userId}`)).traits;

it.each([{}, { USER_IDS: 'string', LAYOUT: 'sharded' }])(
  'gives each user their own traits, and the last value wins, with %j',
  async (settings) => {
    const service = await fixture.start(settings);
    await setTraits(service, [1, 2], { plan: 'free', beta: true });
    const users = [
      { userId: 1, traits: { plan: 'team', seats: 5 } },
      { userId: 2, traits: { beta: null } },
      { userId: '1', traits: { plan: 'pro' } },
    ];

    expect(await identify(service, users)).toEqual({ received: 3, errors: [] });
    expect(await traitsOf(service, 1)).toEqual({ plan: 'pro', seats: '5', beta: 'true' });
    expect(await traitsOf(service, 2)).toEqual({ plan: 'free' });
  },
);

it('trims text, and clears a trait at empty text, which POST /v1/traits refuses', async () => {
  const service = await fixture.startShared();
  await setTraits(service, [1], { workspace: 'acme', team: 'red' });

  const { errors } = await identify(service, [
    { userId: 1, traits: { workspace: '', team: ' ', city: ' Oslo ', code: 'NULL' } },
  ]);

  expect([errors, await traitsOf(service, 1)]).toEqual([[], { city: 'Oslo', code: 'NULL' }]);
  for (const city of ['', 'Oslo '])
    expect(await service.post('/v1/traits', { userIds: [1], traits: { city } })).toMatchObject(
      refusal(400, 'traits.city'),
    );
});

it('lists each bad entry, id, name and value, and stores all else', async () => {
  const service = await fixture.start();
  const { errors } = await identify(service, [
    { userId: 1, traits: { city: '*', plan: 'pro', '..': 1, tags: ['a'] } },
    { userId: 'seven', traits: { plan: 'gold' } },
    null,
    { userId: 2, trait: { plan: 'gold' } },
    { userId: 3 },
    { userId: 4, traits: { plan: 'free' } },
  ]);

  expect(errors).toEqual(
    [
      [0, /^traits.city must be/, 'city'],
      [0, /^Each name in traits must be/, '..'],
      [0, /not a list$/, 'tags'],
      [1, /^userId must be a whole number/],
      [2, /must be an object, not null/],
      [3, /^Unknown field "trait"/],
      [4, /^traits is required/],
    ].map(([index, text, trait]) => ({ index, trait, status: 400, message: expect.stringMatching(text) })),
  );
  expect(await holdersOf(service, 'plan')).toEqual({ pro: [1], free: [4] });
  expect((await service.ask('/v1/traits')).traits).toEqual([{ name: 'plan' }]);
});

it('refuses only the trait that is past the limit of traits', async () => {
  const service = await fixture.start();
  await setTraits(service, [9], Object.fromEntries(range(100).map((index) => [`t${index}`, 1])));
  const { errors } = await identify(service, [{ userId: 1, traits: { plan: 'pro', t0: 2 } }]);

  expect(errors).toEqual([
    { index: 0, trait: 'plan', status: 400, message: expect.stringContaining('limit is 100 traits') },
  ]);
  expect(await traitsOf(service, 1)).toEqual({ t0: '2' });
});

it('refuses only the trait of which Redis has lost a key', async () => {
  const service = await fixture.start();
  for (const [id, plan] of ['a', 'b', 'c'].entries()) await setTraits(service, [id], { plan });
  await fixture.redis.client.del(await fixture.redis.client.keys('rollcall:trait:*:0'));
  const { errors } = await identify(service, [{ userId: 1, traits: { plan: 'a', city: 'Oslo' } }]);

  expect(errors).toEqual([
    { index: 0, trait: 'plan', status: 409, message: expect.stringContaining('set it again') },
  ]);
  expect(await holdersOf(service, 'city')).toEqual({ Oslo: [1] });
});

it('takes a request at its limits, and refuses one past either whole', async () => {
  const service = await fixture.start();
  const users = range(10_000).map((userId) => ({ userId, traits: { org: userId % 1_500, plan: 'pro' } }));
  const wider = users.with(0, { userId: 0, traits: { a: 1, b: 1, c: 1 } });

  expect(await post(service, [...users, {}])).toMatchObject(refusal(413, '10,001 users', '10,000'));
  expect(await post(service, wider)).toMatchObject(refusal(413, '20,001 values', '20,000'));
  expect((await service.ask('/v1/traits')).traits).toEqual([]);
  expect(await identify(service, users)).toEqual({ received: 10_000, errors: [] });
  expect(await service.listSegment({ trait: 'org', in: [1_499] })).toEqual(
    range(6).map((index) => 1_499 + 1_500 * index),
  );
});
