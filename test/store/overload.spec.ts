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
  afterEach(() => speedUp());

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

  it('gives turns in order of arrival, after a failure too', async () => {
    const [client, order] = [new AbortController(), []];
    const [failing, running] = [askLong(client.signal), askLong()];
    await untilQueue(2, 0);
    const waiting = [];
    for (const name of ['a', 'b', 'c']) {
      waiting.push(askShort().finally(() => order.push(name)));
      await untilQueue(2, waiting.length);
    }

    // The other long report keeps its place, so those that wait run one at a time.
    client.abort();

    await expect(failing).rejects.toThrow('aborted');
    expect(await statusesOf(waiting)).toEqual([200, 200, 200]);
    expect(order).toEqual(['a', 'b', 'c']);
    speedUp();
    await running;
  });
});
