import { createClient, createRecorder } from '../../dist/client';
import { eventually } from '../support/eventually';
import { NOW, useRedis } from '../support/service';
import { holdersOf, range, setTraits } from '../support/traits';

const recorders = [];
afterEach(() => Promise.all(recorders.splice(0).map((recorder) => recorder.close({ timeoutMs: 1 }))));
const fixture = useRedis();

/** A recorder on a real service. Its requests for traits go through `network.carry`, which a test may replace. */
async function start({ settings = {}, ...options } = {}) {
  const service = await fixture.start(settings);
  const network = { carry: fetch, batches: [] };
  const send = async (request) => {
    if (!request.url.endsWith('/traits/batch')) return fetch(request);
    network.batches.push((await request.clone().json()).users);
    return network.carry(request);
  };
  const [errors, clock] = [[], { time: Date.parse(NOW) }];
  const client = createClient({ baseUrl: service.url, fetch: send });
  const onError = (error) => errors.push(error);
  const recorder = createRecorder(client, { onError, now: () => clock.time, ...options });
  recorders.push(recorder);
  const traitsOf = async (userId) => {
    await recorder.flush();
    return (await client.getProfile({ userId })).traits;
  };
  const lost = () => errors.map(({ userIds, traits }) => [userIds, traits]);
  return { service, client, network, clock, recorder, errors, traitsOf, lost };
}

const cut = () => Promise.reject(new TypeError('fetch failed'));

/** Holds the next request. `release` lets it go on through `carry`, and those after it as usual. */
async function holdNext(network) {
  const held = await new Promise((arrived) => {
    network.carry = (request) => new Promise((resolve) => arrived({ request, resolve }));
  });
  network.carry = fetch;
  return (carry = fetch) => held.resolve(carry(held.request));
}

it('sets traits unasked, sends only what changes, and follows a user there and back', async () => {
  const { service, network, recorder, traitsOf } = await start();
  range(100).forEach(() => recorder.identify(7, { plan: 'free', seats: 5, beta: true }));
  await eventually(async () => expect(await holdersOf(service, 'plan')).toEqual({ free: [7] }));
  recorder.identify('7', { plan: 'free' });
  await recorder.flush();
  recorder.identify(7n, { plan: 'pro', seats: undefined, beta: null });
  expect(await traitsOf(7)).toEqual({ plan: 'pro', seats: '5' });
  recorder.identify(7, { plan: 'free', seats: 5, beta: null, org: 2n ** 60n });

  expect(await traitsOf(7)).toEqual({ plan: 'free', seats: '5', org: '1152921504606846976' });
  expect(network.batches.map(([{ traits }]) => Object.keys(traits))).toEqual([
    ['plan', 'seats', 'beta'],
    ['plan', 'beta'],
    ['plan', 'org'],
  ]);
});

it('sends a value again after a quarter-hour, or after forget, since another may have changed it', async () => {
  const { service, clock, recorder, traitsOf } = await start();
  const planAfter = async (step) => {
    await setTraits(service, [7], { plan: 'other' });
    step();
    recorder.identify(7, { plan: 'pro' });
    return (await traitsOf(7)).plan;
  };

  expect(await planAfter(() => {})).toBe('pro');
  expect(await planAfter(() => (clock.time += 14 * 60_000))).toBe('other');
  expect(await planAfter(() => (clock.time += 60_000))).toBe('pro');
  expect(await planAfter(recorder.forget)).toBe('pro');
});

it('sends 6,000 users of 3,000 workspaces in three requests', async () => {
  const { service, network, recorder } = await start();
  for (const userId of range(6_000)) recorder.identify(userId, { workspace: `w${userId >> 1}`, plan: 'pro' });
  await recorder.flush();

  expect(network.batches).toHaveLength(3);
  expect(await service.countSegment({ trait: 'workspace' })).toBe(6_000);
  expect(await service.listSegment({ trait: 'workspace', in: ['w2999'] })).toEqual([5_998, 5_999]);
});

it.each([
  ['arrives', fetch],
  ['is lost', cut],
  ['arrives, and its reply is lost', (request) => fetch(request).then(cut)],
])('lets the latest call win over a request under way that %s', async (_, carry) => {
  const { network, recorder, traitsOf } = await start();
  recorder.identify(2, { plan: 'free' });
  await recorder.flush();
  [1, 2, 3].forEach((userId) => recorder.identify(userId, { plan: 'pro', seats: 1 }));
  const [holding, flushed] = [holdNext(network), recorder.flush()];
  const release = await holding;
  [1, 2, 3].forEach((userId) => recorder.identify(userId, { plan: 'free' }));
  recorder.identify(3, { plan: 'pro' });
  release(carry);
  await flushed;

  expect([await traitsOf(1), await traitsOf(2), await traitsOf(3)]).toEqual(
    ['free', 'free', 'pro'].map((plan) => ({ plan, seats: '1' })),
  );
});

it('ends a flush although a trait changes during every request', async () => {
  const { network, recorder, service } = await start();
  network.carry = (request) => {
    recorder.identify(1, { count: network.batches.length });
    return fetch(request);
  };
  recorder.identify(1, { count: 0 });
  await recorder.flush();

  expect(await holdersOf(service, 'count')).toEqual({ 0: [1] });
});

it('reports each bad id and trait once, and stores the rest and the visits', async () => {
  const { service, recorder, errors, traitsOf, lost } = await start();
  await setTraits(service, [1], { seats: 5 });
  recorder.track(1);
  recorder.identify(1, { seats: NaN, since: new Date(), plan: 'pro', city: '*' });
  recorder.identify(2, { city: '*', plan: 'free' });
  recorder.identify('seven', { plan: 'pro', seats: 1 });
  recorder.identify(undefined, { plan: 'pro' });
  await recorder.flush();
  recorder.identify(2, { city: '*' });

  expect([await traitsOf(1), await traitsOf(2)]).toEqual([{ plan: 'pro', seats: '5' }, { plan: 'free' }]);
  expect(await service.list()).toEqual([1]);
  expect(lost()).toEqual([
    [[1], ['seats']],
    [[1], ['since']],
    [[undefined], ['plan']],
    [[1, 2], ['city']],
    [['seven'], ['plan', 'seats']],
  ]);
  expect(errors[3]).toMatchObject({
    message: expect.stringMatching(/^Dropped a trait of 2 users: traits.city must be/),
    cause: { status: 400 },
  });
});

it('reports traits that are no object or cannot be read, and never throws', async () => {
  const { recorder, errors } = await start();
  const unreadable = {
    get plan() {
      throw new Error('not loaded');
    },
  };
  for (const traits of [undefined, 'pro', Promise.resolve({}), unreadable]) recorder.identify(1, traits);

  expect(errors.map(({ message }) => message.split(/not /).at(-1))).toEqual([
    'Undefined',
    'String',
    'Promise',
    'loaded',
  ]);
});

it('fails the flush for a trait that Redis has damaged, and tries it again at the next call', async () => {
  const { service, recorder, traitsOf, lost } = await start();
  for (const [id, plan] of ['a', 'b', 'c'].entries()) await setTraits(service, [id], { plan });
  await fixture.redis.client.del(await fixture.redis.client.keys('rollcall:trait:*:0'));
  recorder.identify(1, { plan: 'a', city: 'Oslo' });
  await expect(recorder.flush()).rejects.toMatchObject({ cause: { status: 409 } });
  await service.delete('/v1/traits/plan');
  recorder.identify(1, { plan: 'a' });

  expect(await traitsOf(1)).toEqual({ plan: 'a', city: 'Oslo' });
  expect(lost()).toEqual([[[1], ['plan']]]);
});

it('keeps maxQueued users through an outage of traits, at no cost to visits', async () => {
  const { service, network, recorder, errors, traitsOf, lost } = await start({ maxQueued: 2 });
  network.carry = cut;
  [1, 2, 3].forEach((userId) => recorder.identify(userId, { plan: 'free' }));
  recorder.identify(1, { plan: 'pro', seats: 2 });
  [4, 5].forEach((userId) => recorder.track(userId));
  await expect(recorder.flush({ timeoutMs: 100 })).rejects.toThrow('Not all');
  await eventually(async () => expect(await service.list()).toEqual([4, 5]));
  network.carry = fetch;
  expect(await traitsOf(1)).toEqual({ plan: 'pro', seats: '2' });
  recorder.identify(3, { plan: 'free' });

  expect(await traitsOf(3)).toEqual({ plan: 'free' });
  expect(lost()).toEqual([[[3], ['plan']]]);
  expect(errors[0].message).toContain('maxQueued');
});

it('stores what waits at its close, and reports what it cannot and what comes after', async () => {
  const [working, failing] = [await start(), await start()];
  failing.network.carry = cut;
  working.recorder.identify(1, { plan: 'pro' });
  failing.recorder.identify(2, { plan: 'pro' });
  await Promise.all([working.recorder.close(), failing.recorder.close({ timeoutMs: 50 })]);
  failing.recorder.identify(3, { seats: 1 });

  expect(await holdersOf(working.service, 'plan')).toEqual({ pro: [1] });
  expect(failing.lost()).toEqual([
    [[2], ['plan']],
    [[3], ['seats']],
  ]);
});

it('erases a user only after the request that holds their traits, and discards those that wait', async () => {
  const { service, client, network, recorder } = await start();
  [1, 2].forEach((userId) => recorder.identify(userId, { plan: 'pro' }));
  const release = await holdNext(network);
  recorder.identify(1, { plan: 'free' });
  const erase = jest.fn(() => client.eraseUsers({ userIds: [1] }));
  const erasure = recorder.remove({ userId: (id) => id === 1 }, erase);
  await service.ask('/v1/info');
  expect(erase).not.toHaveBeenCalled();
  release();
  await erasure;
  await recorder.flush();

  expect(await holdersOf(service, 'plan')).toEqual({ pro: [2] });
});

describe('writeTraits', () => {
  const PLAN = { userIds: [1], names: ['plan'] };

  it('writes after a request that is under way, and before a later call with the same value', async () => {
    const { service, client, network, recorder, traitsOf } = await start();
    recorder.identify(1, { plan: 'free' });
    const release = await holdNext(network);
    const write = jest.fn(() => client.setTraits({ userIds: [1], traits: { plan: 'pro' } }));
    const written = recorder.writeTraits(PLAN, write);
    recorder.identify(1, { plan: 'free' });
    await service.ask('/v1/info');
    expect(write).not.toHaveBeenCalled();
    release();
    await written;

    expect(await traitsOf(1)).toEqual({ plan: 'free' });
  });

  it('fails with the earlier traits that it may touch, keeps them, and waits for no others', async () => {
    const { network, recorder, traitsOf } = await start();
    network.carry = cut;
    recorder.identify(1, { plan: 'free' });
    const write = jest.fn(async () => 'written');
    await expect(recorder.writeTraits(PLAN, write)).rejects.toThrow('fetch failed');
    expect(write).not.toHaveBeenCalled();
    expect(await recorder.writeTraits({ userIds: [2] }, write)).toBe('written');
    expect(await recorder.writeTraits({ names: ['org'] }, write)).toBe('written');
    network.carry = fetch;

    expect(await traitsOf(1)).toEqual({ plan: 'free' });
  });

  it('keeps the earlier traits if a deletion fails', async () => {
    const { recorder, traitsOf } = await start();
    recorder.identify(1, { plan: 'free' });
    await expect(recorder.writeTraits({ ...PLAN, isDeletion: true }, cut)).rejects.toThrow('fetch failed');

    expect(await traitsOf(1)).toEqual({ plan: 'free' });
  });
});

it('fails a call with the rejection of an async key', async () => {
  const { service } = await start();
  const client = createClient({ baseUrl: service.url, key: () => Promise.reject(new Error('No vault')) });

  await expect(client.getInfo()).rejects.toThrow('No vault');
});

it('sends unasked under fake timers', async () => {
  jest.useFakeTimers();
  const users = await new Promise((resolve) => {
    createRecorder({ identifyUsers: async ({ users }) => resolve(users) }).identify(1, { plan: 'pro' });
  }).finally(() => jest.useRealTimers());

  expect(users).toEqual([{ userId: 1, traits: { plan: 'pro' } }]);
});
