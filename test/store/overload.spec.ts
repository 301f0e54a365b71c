import { once } from 'node:events';
import { Evaluator } from '../../src/evaluator/evaluator';
import { LIMITS } from '../../src/config/limits';
import { Metrics } from '../../src/observability/metrics';
import { QueryGate } from '../../src/store/query/query.gate';
import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { useRedis } from '../support/service';

describe('a rush of heavy queries', () => {
  const fixture = useRedis();
  let service, release, started;

  const askReport = (signal?) => service.send('GET', '/v1/reports/active?from=-1d', { signal });
  const askReports = (count) => Array.from({ length: count }, () => askReport());
  const untilQueue = (running, waiting) =>
    eventually(async () =>
      expect(await service.metrics()).toMatchObject({
        'rollcall_queries{kind="heavy",state="running"}': running,
        'rollcall_queries{kind="heavy",state="waiting"}': waiting,
      }),
    );

  // Each report stays at its first step until the test releases it, or its signal fires.
  beforeEach(async () => {
    service = await fixture.start({ CACHE_MB: '0' });
    await service.record([3, 8]);
    const released = new Promise((resolve) => (release = resolve));
    const evaluator = service.app.get(Evaluator);
    const count = evaluator.count.bind(evaluator);
    started = [];
    jest.spyOn(evaluator, 'count').mockImplementation(async (sets, scope) => {
      if (sets.length === 1) return count(sets, scope);
      const held = scope.signal.aborted || Promise.race([released, once(scope.signal, 'abort')]);
      started.push(Promise.resolve(held).then(() => count(sets, scope)));
      return started.at(-1);
    });
  });
  afterEach(() => {
    release();
    jest.restoreAllMocks();
  });

  it('runs 2, queues 64 and refuses the next, while logins and light queries go on', async () => {
    const admitted = askReports(66);
    await untilQueue(2, 64);

    const refused = await askReport();
    expect(refused).toMatchObject(refusal(503, '2 running', '64 waiting'));
    expect(refused.headers.get('retry-after')).toBe('1');
    expect((await service.post('/v1/logins', { userId: 23 })).status).toBe(200);
    expect(await service.count()).toBe(3);

    release();
    expect((await Promise.all(admitted)).map(({ status }) => status)).toEqual(Array(66).fill(200));
    await untilQueue(0, 0);
  });

  it('stops a running query whose client has left', async () => {
    const client = new AbortController();
    const asked = askReport(client.signal);
    await eventually(() => expect(started).toHaveLength(1));
    client.abort();

    await expect(asked).rejects.toThrow('aborted');
    await expect(started[0]).rejects.toThrow('The client went away');
    await untilQueue(0, 0);
    expect(service.logLines.at(-1)).toMatchObject({ msg: 'GET /v1/reports/active 499' });
  });

  it('frees the place of a waiting query whose client has left, and never runs it', async () => {
    const running = askReports(2);
    await untilQueue(2, 0);
    const client = new AbortController();
    const asked = askReport(client.signal);
    await untilQueue(2, 1);
    client.abort();

    await expect(asked).rejects.toThrow('aborted');
    await untilQueue(2, 0);
    release();
    await Promise.all(running);
    expect(started).toHaveLength(2);
  });

  it('answers 503 at the deadline', async () => {
    jest.replaceProperty(LIMITS.heavyQueries, 'deadlineMs', 50);

    expect(await askReport()).toMatchObject(refusal(503, 'limit of 0.05 seconds', 'fewer days'));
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
