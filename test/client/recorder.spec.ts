import { createClient, createRecorder } from '../../dist/client';
import { eventually } from '../support/eventually';
import { NOW, useRedis } from '../support/service';

const fixture = useRedis();
const recorders = [];
const numbersBelow = (count) => Array.from({ length: count }, (_, index) => index);
const setTime = (time) => jest.spyOn(Date, 'now').mockReturnValue(Date.parse(time));

/** A recorder on a real service, over a network that the test can cut. */
async function start({ settings = {}, ...options } = {}) {
  const service = await fixture.start(settings);
  const network = { isUp: true, key: undefined, batches: [] };
  const send = async (request) => {
    if (!network.isUp) throw new TypeError('fetch failed');
    network.batches.push((await request.clone().json()).userIds);
    return fetch(request);
  };
  const errors = [];
  const client = createClient({ baseUrl: service.url, fetch: send, key: () => network.key });
  const recorder = createRecorder(client, { onError: (error) => errors.push(error), ...options });
  recorders.push(recorder);
  setTime(NOW);
  return { service, network, recorder, errors, lost: () => errors.flatMap(({ userIds }) => userIds) };
}

afterEach(async () => {
  jest.restoreAllMocks();
  await Promise.all(recorders.splice(0).map((recorder) => recorder.close({ timeoutMs: 1 })));
});

it('sends 2,000 visits of 10 users as one batch, unasked, and no repeat later', async () => {
  const { service, network, recorder } = await start();
  for (const visit of numbersBelow(2_000)) recorder.track(visit % 10);
  await eventually(async () => expect(await service.list()).toEqual(numbersBelow(10)));
  recorder.track(3);
  await recorder.flush();

  expect(network.batches).toEqual([numbersBelow(10)]);
});

it('stores more visits than fit a batch, and each event apart', async () => {
  const { service, recorder } = await start();
  for (const userId of numbersBelow(12_000)) recorder.track(userId);
  recorder.track(7n, 'purchase');
  await recorder.flush();

  expect(await service.ask('/v1/active/count')).toMatchObject({ count: 12_000 });
  expect(await service.list({ event: 'purchase' })).toEqual([7]);
});

it('keeps visits on their own days through an outage across midnight', async () => {
  const { service, network, recorder, errors } = await start({ settings: { TIME_ZONE: 'Asia/Kathmandu' } });
  network.isUp = false;
  setTime('2020-05-18T23:59:59.999+05:45');
  [1, 2].forEach((userId) => recorder.track(userId));
  setTime('2020-05-19T00:00:00+05:45');
  [2, 3].forEach((userId) => recorder.track(userId));
  await expect(recorder.flush({ timeoutMs: 50 })).rejects.toThrow('Not all visits are stored: fetch failed');
  setTime(NOW);
  network.isUp = true;

  await eventually(async () => expect(await service.list({ to: '2020-05-19' })).toEqual([2, 3]));
  expect(await service.list({ to: '2020-05-18' })).toEqual([1, 2]);
  expect(await service.list()).toEqual([]);
  expect(errors).toEqual([]);
});

it('flushes through a short outage', async () => {
  const { service, network, recorder } = await start();
  network.isUp = false;
  recorder.track(1);
  setTimeout(() => (network.isUp = true), 100);
  await recorder.flush();

  expect(await service.list()).toEqual([1]);
});

it('reports each bad id and event, and stores the rest', async () => {
  const { service, recorder, errors, lost } = await start();
  const tooLong = 'x'.repeat(257);
  for (const userId of ['seven', 1, -2, null, 2, {}, 1.5, tooLong, 3, 2 ** 40]) recorder.track(userId);
  recorder.track(4, '..');
  recorder.track(5, 5);
  await recorder.flush();

  expect(await service.list()).toEqual([1, 2, 3]);
  expect(lost()).toEqual([null, {}, tooLong, 5, 'seven', -2, 1.5, 2 ** 40, 4]);
  expect(errors[4].message).toMatch(/^Dropped 1 visit: userId must be a whole number.*"seven"/);
  expect(errors.at(-1)).toMatchObject({ event: '..', cause: { status: 400 } });
});

it('drops what does not fit the queue, and takes that user at their next visit', async () => {
  const { service, recorder, errors, lost } = await start({ maxQueued: 3 });
  [1, 2, 1, 3, 4, 2].forEach((userId) => recorder.track(userId));
  await recorder.flush();
  expect(lost()).toEqual([4]);
  expect(errors[0].message).toContain('maxQueued');

  recorder.track(4);
  await recorder.flush();
  expect(await service.list()).toEqual([1, 2, 3, 4]);
});

it('tells of a wrong key, and keeps the visits for the right one', async () => {
  const key = 'an-admin-key-for-the-test';
  const { service, network, recorder, errors } = await start({ settings: { ADMIN_KEYS: key } });
  recorder.track(1);
  await expect(recorder.flush()).rejects.toMatchObject({ cause: { status: 401 } });
  await eventually(() => expect(errors).toMatchObject([{ userIds: [], cause: { status: 401 } }]));
  network.key = key;
  await recorder.flush();

  expect(await service.list()).toEqual([1]);
});

it('fails the flush when Rollcall cannot store a batch, and stores the others', async () => {
  const { service, recorder, lost } = await start();
  await service.record([9], 'today', 'taken');
  await fixture.redis.client.multi().del('user:taken:2020-5-20').sadd('user:taken:2020-5-20', 'x').exec();
  recorder.track(1, 'taken');
  recorder.track(2);

  await expect(recorder.flush()).rejects.toMatchObject({ cause: { status: 409 } });
  expect(lost()).toEqual([1]);
  expect(await service.list()).toEqual([2]);
});

it('reports what is left at its close, and what comes after', async () => {
  const { network, recorder, lost } = await start();
  network.isUp = false;
  recorder.track(1);
  await recorder.close({ timeoutMs: 50 });
  recorder.track(2);

  expect(lost()).toEqual([1, 2]);
});

it("flushes many events under a test's fake timers", async () => {
  const stored = [];
  const recorder = createRecorder({ recordBatch: async ({ event }) => stored.push(event) });
  jest.useFakeTimers();
  jest.advanceTimersByTime(1_000);
  numbersBelow(20).forEach((index) => recorder.track(1, `event-${index}`));
  await recorder.close().finally(() => jest.useRealTimers());

  expect(stored).toHaveLength(20);
});

it.each([
  ['throws', () => JSON.parse('')],
  ['rejects', async () => JSON.parse('')],
])('goes on when onError %s', async (_, onError) => {
  const { service, recorder } = await start({ onError });
  [undefined, 'seven', 1].forEach((userId) => recorder.track(userId));
  await recorder.flush();

  expect(await service.list()).toEqual([1]);
});

it('writes one line for a flood of errors by default', async () => {
  const { recorder } = await start({ onError: undefined, maxQueued: 1 });
  const written = jest.spyOn(console, 'error').mockImplementation();
  for (const userId of numbersBelow(100)) recorder.track(userId);
  setTime('2020-05-20T12:00:10Z');
  recorder.track(100);
  await recorder.flush();

  expect(written.mock.calls).toEqual([
    ['Dropped 1 visit: 1 are waiting already (maxQueued)'],
    ['Dropped 1 visit: 1 are waiting already (maxQueued) (and 98 more errors since the last line)'],
  ]);
});
