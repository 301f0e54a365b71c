import { createClient, createRecorder } from '../../dist/client';
import { eventually } from '../support/eventually';
import { NOW, useRedis } from '../support/service';

const fixture = useRedis();
const recorders = [];
const numbersBelow = (count) => Array.from({ length: count }, (_, index) => index);
const MINUTE = 60_000;
const KEYS = { ADMIN_KEYS: 'an-admin-key-for-the-test', WRITE_KEYS: 'a-write-key-for-the-test' };
const realNow = Date.now;
const setTime = (time) => (Date.now = () => new Date(time).getTime());
const away = () => Promise.reject(new TypeError('fetch failed'));

/** A recorder that has only `recordBatch` and a write key. `network.answer` may answer a batch in the service's place. */
async function start({ settings = {}, ...options } = {}) {
  const service = await fixture.start({ ...KEYS, ...settings });
  const network = { answer: undefined, batches: [] };
  const send = async (request) => {
    const batch = await request.clone().json();
    network.batches.push(batch);
    return (await network.answer?.(batch)) ?? fetch(request);
  };
  const errors = [];
  const { recordBatch } = createClient({ baseUrl: service.url, fetch: send, key: KEYS.WRITE_KEYS });
  const recorder = createRecorder({ recordBatch }, { onError: (error) => errors.push(error), ...options });
  recorders.push(recorder);
  setTime(NOW);
  return { service, network, recorder, errors, lost: () => errors.flatMap(({ userIds }) => userIds) };
}

afterEach(async () => {
  Date.now = realNow;
  jest.restoreAllMocks();
  await Promise.all(recorders.splice(0).map((recorder) => recorder.close({ timeoutMs: 1 })));
});

describe('beside junk names', () => {
  const trackUrls = (recorder, count, first = 0) =>
    numbersBelow(count).forEach((index) => recorder.track(1, `/products/${first + index}`));

  it('stores the default event and a new real one first, and reports the junk that is left at the close', async () => {
    const { service, network, recorder, errors } = await start();
    trackUrls(recorder, 1_500);
    recorder.track(7, 'purchase');
    recorder.track(8);
    trackUrls(recorder, 1_500, 1_500);
    await eventually(() => expect(network.batches.length).toBeGreaterThan(3));
    await recorder.close({ timeoutMs: 1 });

    expect(network.batches.slice(0, 3).map(({ event }) => event)).toEqual([
      undefined,
      '/products/0',
      'purchase',
    ]);
    expect([await service.list({ event: 'purchase' }), await service.list()]).toEqual([[7], [8]]);
    const accounted = new Set([...errors, ...network.batches].map(({ event }) => event));
    expect(accounted.size).toBe(3_002);
  });

  it.each([100, 100_000])('keeps real visits in a queue of %d while junk keeps coming', async (maxQueued) => {
    const { service, network, recorder, errors } = await start({ maxQueued });
    network.answer = away;
    for (const round of numbersBelow(10)) {
      trackUrls(recorder, 600, round * 600);
      recorder.track(round, 'purchase');
      recorder.track(round);
    }
    network.answer = undefined;

    await eventually(async () => expect(await service.list({ event: 'purchase' })).toEqual(numbersBelow(10)));
    expect(await service.list()).toEqual(numbersBelow(10));
    expect(errors.filter(({ event }) => !event?.startsWith('/products/'))).toEqual([]);
    expect(errors[0].message).toContain('looks like a mistake');
  });

  it('prefers an event that it has stored to names that have nothing in common', async () => {
    const { service, network, recorder } = await start({ maxQueued: 200 });
    const trackWords = (first) =>
      numbersBelow(300).forEach((index) => recorder.track(1, String.fromCodePoint(0x4e00 + first + index)));
    recorder.track(1, 'purchase');
    await recorder.flush();
    trackWords(0);
    recorder.track(2, 'purchase');
    trackWords(300);

    await eventually(async () => expect(await service.list({ event: 'purchase' })).toEqual([1, 2]));
    expect(network.batches.slice(1, 3)).toContainEqual(expect.objectContaining({ event: 'purchase' }));
  });

  it('does not let one real event push another out of a full queue', async () => {
    const { recorder, errors } = await start({ maxQueued: 4 });
    [1, 2, 3, 4].forEach((userId) => recorder.track(userId, 'purchase'));
    recorder.track(5);

    expect(errors).toMatchObject([{ userIds: [5], event: undefined }]);
  });

  it('tells of a new event that the store has no room for, and tries it again at its next visit', async () => {
    const { service, recorder, errors } = await start();
    await service.record([1], 'today', 'purchase');
    const junk = numbersBelow(999).map((index) => `/products/${index}`);
    await fixture.redis.client.sadd('rollcall:catalog:events', junk);
    ['refund', 'purchase', undefined].forEach((event) => recorder.track(2, event));
    await recorder.flush();
    expect([await service.list({ event: 'purchase' }), await service.list()]).toEqual([[1, 2], [2]]);
    expect(errors).toMatchObject([
      { event: 'refund', userIds: [2], message: expect.stringContaining('1,000') },
    ]);

    await fixture.redis.client.srem('rollcall:catalog:events', junk);
    recorder.track(2, 'refund');
    await recorder.flush();
    expect(await service.list({ event: 'refund' })).toEqual([2]);
  });
});

it('stores a real user ahead of thousands of ids that the store refuses', async () => {
  const { service, network, recorder } = await start();
  numbersBelow(3_000).forEach((index) => recorder.track(`guest-${index}`));
  recorder.track('7');

  await eventually(async () => expect(await service.list()).toEqual([7]));
  expect(network.batches[1].userIds).toEqual(['7']);
});

describe('beside a group that fails', () => {
  it.each([
    ['an error', () => new Response('', { status: 500 })],
    ["a proxy's refusal", () => new Response('', { status: 403 })],
    ['no answer', () => new Promise(() => undefined)],
  ])('stores other events, and other hours of the same, when it gets %s', async (_, failure) => {
    const { service, network, recorder, lost } = await start();
    network.answer = ({ userIds }) => (userIds.includes(1) ? failure() : undefined);
    setTime('2020-05-20T10:00:00Z');
    recorder.track(1);
    setTime(NOW);
    recorder.track(2);
    recorder.track(3, 'purchase');

    await eventually(async () => expect(await service.list()).toEqual([2]));
    await eventually(async () => expect(await service.list({ event: 'purchase' })).toEqual([3]));
    await recorder.close({ timeoutMs: 1 });
    expect(lost()).toEqual([1]);
  });
});

describe('in a long outage', () => {
  it('takes no more room for 90 minutes of repeats', async () => {
    const { service, network, recorder, errors } = await start({ maxQueued: 2_000 });
    network.answer = away;
    for (const step of numbersBelow(10)) {
      setTime(Date.parse('2020-05-19T23:20:00Z') + step * 10 * MINUTE);
      numbersBelow(2_000).forEach((userId) => recorder.track(userId));
    }
    network.answer = undefined;
    await recorder.flush();

    expect(errors).toEqual([]);
    for (const to of ['2020-05-19', '2020-05-20']) {
      expect(await service.ask('/v1/active/count', { to })).toMatchObject({ count: 2_000 });
    }
  });

  it.each([
    ['Asia/Kathmandu', '2020-05-10'],
    ['Pacific/Chatham', '2020-04-02'],
    ['Australia/Lord_Howe', '2019-10-03'],
    ['America/Santiago', '2019-09-06'],
    ['Antarctica/Troll', '2020-03-27'],
  ])(
    'keeps five days of visits on their days in %s, with a place for each day',
    async (timeZone, firstDay) => {
      const users = numbersBelow(60);
      const { service, recorder, errors } = await start({
        settings: { TIME_ZONE: timeZone },
        maxQueued: 300,
      });
      const calendar = new Intl.DateTimeFormat('en-CA', { timeZone });
      const expected = {};
      // User 0 comes every quarter-hour, and user 59 about once a day.
      for (const quarter of numbersBelow(5 * 96)) {
        const time = Date.parse(firstDay) + quarter * 15 * MINUTE;
        const present = users.filter(
          (user) => (quarter * quarter + 7 * quarter * user + user) % (2 * user + 1) === 0,
        );
        setTime(time);
        present.forEach((user) => recorder.track(user));
        (expected[calendar.format(time)] ??= []).push(...present);
      }
      await recorder.flush({ timeoutMs: 30_000 });

      expect(errors).toEqual([]);
      for (const [to, present] of Object.entries(expected)) {
        const listed = await service.list({ to, limit: 100 });
        expect([to, listed]).toEqual([to, users.filter((user) => present.includes(user))]);
      }
    },
  );

  it('still counts a later day against the limit', async () => {
    const { recorder, lost } = await start({ maxQueued: 1 });
    for (const time of ['2020-05-18T00:00Z', '2020-05-18T23:59Z', '2020-05-19T12:00Z']) {
      setTime(time);
      recorder.track(1);
    }

    expect(lost()).toEqual([1]);
  });
});

describe('when the clock jumps', () => {
  it('reports what a clock a year ahead costs, and goes on writing errors and visits once it is right', async () => {
    const { service, recorder } = await start({ onError: undefined });
    const written = jest.spyOn(console, 'error').mockImplementation();
    setTime('2021-05-20T12:00:00Z');
    recorder.track(1);
    await recorder.flush();
    setTime(NOW);
    recorder.track(1);
    recorder.track(null);

    await eventually(async () => expect(await service.list()).toEqual([1]));
    expect(written.mock.calls).toEqual([
      [expect.stringContaining('at must lie between')],
      [expect.stringContaining('userId must be')],
    ]);
  });
});
