import { createClient, createRecorder } from '../../dist/client';
import { TestClock, useRedis } from '../support/service';
import { range } from '../support/traits';

const fixture = useRedis();
const recorders = [];
const MINUTE = 60_000;
const NOON = Date.parse('2020-05-20T12:00:00Z');

/** A recorder on the service's clock, over a network that the test can cut. */
async function start(settings, options = {}) {
  const service = await fixture.start(settings, new TestClock());
  const [network, errors] = [{ isUp: true, batches: 0 }, []];
  const send = (request) => {
    if (!network.isUp) return Promise.reject(new TypeError('fetch failed'));
    network.batches++;
    return fetch(request);
  };
  const client = createClient({ baseUrl: service.url, fetch: send });
  const now = () => service.clock.now();
  const recorder = createRecorder(client, {
    now,
    onError: ({ message }) => errors.push(message),
    ...options,
  });
  recorders.push(recorder);
  const goTo = (minute) => service.clock.set(new Date(NOON + minute * MINUTE).toISOString());
  return { service, recorder, network, errors, goTo };
}

afterEach(() => Promise.all(recorders.splice(0).map((recorder) => recorder.close({ timeoutMs: 1 }))));

it.each([
  ['a minute', { RECENT_HOURS: '2' }, 23],
  ['a quarter-hour', {}, 2],
])('sends a user once %s, with %j', async (_, settings, batches) => {
  const { recorder, network, goTo } = await start(settings);
  for (const halfMinute of range(46, 14)) {
    goTo(halfMinute / 2);
    recorder.track(1);
    await recorder.flush();
  }

  expect(network.batches).toBe(batches);
});

it('dates its very first visit to the minute', async () => {
  const { service, recorder, goTo } = await start({ RECENT_HOURS: '2' });
  goTo(14.5);
  recorder.track(1);
  await recorder.flush();

  expect(await service.listSegment({ online: 1 })).toEqual([1]);
});

describe('when the store begins to note times', () => {
  async function switchOn() {
    const { service, recorder, goTo } = await start({});
    const visit = (minute, userId) => {
      goTo(minute);
      recorder.track(userId);
      return recorder.flush();
    };
    await visit(0, 1);
    goTo(1);
    return { visit, timed: await fixture.start({ RECENT_HOURS: '2' }, service.clock) };
  }

  it('dates the next visit to its minute, however much later it comes', async () => {
    const { visit, timed } = await switchOn();
    await visit(59, 2);

    expect(await timed.listSegment({ online: 1 })).toEqual([2]);
  });

  it('has a steady user online whenever the count comes without a warning', async () => {
    const { visit, timed } = await switchOn();
    const replies = [];
    for (const minute of range(30, 2)) {
      await visit(minute, 1);
      replies.push(await timed.ask('/v1/active/online', { minutes: 1 }));
    }

    expect(replies.filter(({ warnings }) => !warnings)).toEqual(range(16).map(() => ({ count: 1 })));
  });
});

describe('through an outage of four hours', () => {
  /** User 0 comes every minute, and user 19 every twentieth. */
  const usersAt = (minute) => range(20).filter((user) => minute % (user + 1) === 0);

  async function outage(maxQueued) {
    const started = await start({ RECENT_HOURS: '24', TIME_ZONE: 'Asia/Kathmandu' }, { maxQueued });
    const { recorder, network, goTo } = started;
    network.isUp = false;
    for (const minute of range(240)) {
      goTo(minute);
      usersAt(minute).forEach((user) => recorder.track(user));
    }
    network.isUp = true;
    await recorder.flush();
    return started;
  }

  it('keeps every hour, and who is online', async () => {
    const { service, errors } = await outage(100);
    const usersIn = (minutes) => [...new Set(minutes.flatMap(usersAt))].sort((a, b) => a - b);

    for (const minutes of [1, 5, 30])
      expect(await service.listSegment({ online: minutes })).toEqual(
        usersIn(range(minutes + 1, 239 - minutes)),
      );
    expect(await service.listSegment({ hour: '2020-05-20T11:15:00Z' })).toEqual(usersIn(range(15)));
    expect(await service.listSegment({ hour: '2020-05-20T13:15:00Z' })).toEqual(usersIn(range(60, 75)));
    expect(errors).toEqual([]);
  });

  it('keeps every day in a small queue, and says that hours were lost', async () => {
    const { service, errors } = await outage(20);

    expect([await service.count(), await service.countSegment({ online: 30 })]).toEqual([20, 20]);
    expect(errors).toEqual([expect.stringMatching(/maxQueued.*hours are too low/)]);
  });
});
