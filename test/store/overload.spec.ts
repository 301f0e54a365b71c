import { LIMITS } from '../../src/config/limits';
import { Metrics } from '../../src/metrics/metrics';
import { QueryGate } from '../../src/store/query/query.gate';
import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';

describe('a rush of heavy queries', () => {
  const fixture = useRedis();
  let service, speedUp;

  const askLong = (signal?) => service.send('GET', '/v1/reports/stickiness?event=far&from=-6d', { signal });
  const askShort = (signal?) => service.send('GET', '/v1/reports/active?from=-1d', { signal });
  const statusesOf = async (replies) => (await Promise.all(replies)).map(({ status }) => status);
  const reportsRun = async () =>
    (await service.metrics())['rollcall_query_duration_seconds_count{kind="heavy"}'];
  const untilQueue = (running, waiting) =>
    eventually(async () =>
      expect(await service.metrics()).toMatchObject({
        'rollcall_queries{kind="heavy",state="running"}': running,
        'rollcall_queries{kind="heavy",state="waiting"}': waiting,
      }),
    );

  // A long report fetches some hundred slices of the far user's days, and each is late until `speedUp`.
  beforeEach(async () => {
    const tap = await Tap.before(fixture.redis);
    service = await fixture.start({ REDIS_URL: tap.url, CACHE_MB: '0' });
    await service.record([3, 8]);
    for (const at of ['-2d', '-1d']) {
      await service.post('/v1/logins', { userId: 130_000_000, event: 'far', at });
    }
    speedUp = tap.slowDown(/^getrange/);
  });
  afterEach(() => {
    speedUp();
    jest.restoreAllMocks();
  });

  it('runs 2 reports, queues 64 and refuses the next, while logins and light queries go on', async () => {
    const running = [askLong(), askLong()];
    await untilQueue(2, 0);
    const waiting = Array.from({ length: 64 }, () => askShort());
    await untilQueue(2, 64);

    const refused = await askShort();
    expect(refused).toMatchObject(refusal(503, '2 running', '64 waiting'));
    expect(refused.headers.get('retry-after')).toBe('1');
    expect((await service.post('/v1/logins', { userId: 23 })).status).toBe(200);
    expect(await service.count()).toBe(3);

    speedUp();
    expect(await statusesOf([...running, ...waiting])).toEqual(Array(66).fill(200));
    await untilQueue(0, 0);
  });

  it('stops a running report whose client has left', async () => {
    const client = new AbortController();
    const asked = askLong(client.signal);
    await untilQueue(1, 0);
    client.abort();

    await expect(asked).rejects.toThrow('aborted');
    await untilQueue(0, 0);
    expect(service.logLines.map(({ msg }) => msg)).toContain('GET /v1/reports/stickiness 499');
  });

  it('frees the place of a waiting report whose client has left, and never runs it', async () => {
    const running = [askLong(), askLong()];
    await untilQueue(2, 0);
    const client = new AbortController();
    const asked = askShort(client.signal);
    await untilQueue(2, 1);
    client.abort();

    await expect(asked).rejects.toThrow('aborted');
    await untilQueue(2, 0);
    speedUp();
    expect(await statusesOf(running)).toEqual([200, 200]);
    expect(await reportsRun()).toBe(2);
  });

  it('answers 503 at the deadline', async () => {
    // No setting shortens the deadline, and the real one is half a minute.
    jest.replaceProperty(LIMITS.heavyQueries, 'deadlineMs', 50);

    expect(await askLong()).toMatchObject(refusal(503, 'limit of 0.05 seconds', 'fewer days'));
    await untilQueue(0, 0);
  });
});

describe('the gate', () => {
  const newGate = () =>
    new QueryGate({ kind: 'test', running: 1, waiting: 3, deadlineMs: 30_000 }, new Metrics());
  afterEach(() => jest.useRealTimers());

  it('releases a waiting query at its deadline, though the running one never ends', async () => {
    jest.useFakeTimers();
    const [gate, query] = [newGate(), jest.fn()];
    void gate.run(undefined, () => new Promise(() => undefined));
    const outcome = gate.run(undefined, query).catch(({ message }) => message);
    await jest.advanceTimersByTimeAsync(30_000);

    expect(await outcome).toMatch('passed its limit of 30 seconds');
    expect(query).not.toHaveBeenCalled();
  });

  it('gives turns in order of arrival, after a failure too', async () => {
    const [gate, order] = [newGate(), []];
    const failing = gate.run(undefined, () => Promise.reject(new Error('lost')));
    const others = ['a', 'b', 'c'].map((name) => gate.run(undefined, async () => order.push(name)));

    await expect(failing).rejects.toThrow('lost');
    await Promise.all(others);
    expect(order).toEqual(['a', 'b', 'c']);
  });

  it('loses no turn to a client that leaves just as it gets one', async () => {
    const [gate, client] = [newGate(), new AbortController()];
    const left = gate.run(client.signal, async () => 'unwanted');
    client.abort(new Error('gone'));

    await expect(left).rejects.toThrow('gone');
    expect(await gate.run(undefined, async () => 'answered')).toBe('answered');
  });
});
