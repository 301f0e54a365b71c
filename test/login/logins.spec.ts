import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { refusal } from '../support/api';
import { callsDuring } from '../support/redis-calls';
import { TestClock, useRedis } from '../support/service';
import { idsFrom } from '../support/worked-example';

const fixture = useRedis();

/** Sends logins in one packet, without waiting for replies, so that they arrive in one turn of the event loop. */
function pipelineLogins(service, userIds) {
  const requests = userIds.map((userId, index) => {
    const body = JSON.stringify({ userId });
    const head = [
      'POST /v1/logins HTTP/1.1',
      'host: localhost',
      'content-type: application/json',
      `content-length: ${body.length}`,
      `connection: ${index < userIds.length - 1 ? 'keep-alive' : 'close'}`,
    ];
    return `${head.join('\r\n')}\r\n\r\n${body}`;
  });
  const socket = connect(new URL(service.url).port, '127.0.0.1');
  socket.write(requests.join(''));
  return text(socket);
}

describe('a login', () => {
  it('sets the bit that redis-cli reads, and changes nothing the second time', async () => {
    const service = await fixture.start();

    for (let time = 0; time < 2; time++) {
      const reply = await service.post('/v1/logins', { userId: 8, at: '2020-05-17' });
      expect(reply).toMatchObject({ status: 200, body: { day: '2020-05-17' } });
      expect(await fixture.redis.client.getBuffer('user:view:2020-5-17')).toEqual(Buffer.from([0, 0x80]));
    }
  });

  it('is for today and DEFAULT_EVENT unless it says otherwise', async () => {
    const service = await fixture.start({ DEFAULT_EVENT: 'login', KEY_PREFIX: 'shop:' });
    await service.post('/v1/logins', { userId: '00042' });
    await service.post('/v1/logins', { userId: 7, event: 'Login' });

    expect(await service.list()).toEqual([42]);
    expect(await service.list({ event: 'Login' })).toEqual([7]);
    expect(await fixture.redis.client.getbit('shop:user:login:2020-5-20', 42)).toBe(1);
    expect((await fixture.redis.client.keys('*')).filter((key) => !key.startsWith('shop:'))).toEqual([]);
  });

  it.each([
    ['2023-04-23T02:00Z', '2023-04-22'],
    ['2023-04-23T05:00:00.000Z', '2023-04-23'],
    ['2023-04-23T06:59:59+02:00', '2023-04-22'],
    ['2023-01-23T05:30:00Z', '2023-01-22'],
    ['2023-04-23T02:00', '2023-04-23'],
    ['2023-4-3', '2023-04-03'],
    [undefined, '2023-04-23'],
    ['yesterday', '2023-04-22'],
    ['-7d', '2023-04-16'],
  ])('at %s falls on %s in Chicago', async (at, day) => {
    const service = await fixture.start({ TIME_ZONE: 'America/Chicago' }, new TestClock('2023-04-24T03:00Z'));

    expect((await service.post('/v1/logins', { userId: 1, at })).body).toEqual({ day, added: true });
    expect(await service.list({ from: day, to: day })).toEqual([1]);
  });

  it('shares one write with the others of its turn', async () => {
    const service = await fixture.start();
    await service.record([0]);

    const calls = await callsDuring(fixture.redis, () => pipelineLogins(service, idsFrom(1, 100)));

    expect(calls.evalsha).toBe(1);
    expect(await service.count()).toBe(101);
  });
});

describe.each([
  ['/v1/logins', { userId: 1 }],
  ['/v1/logins/batch', { userIds: [1] }],
])('timeZone on %s', (path, user) => {
  const clock = new TestClock('2024-05-02T11:00Z');
  // The store's today is 1 May, and its clocks are 26 hours behind those of Kiritimati, where it is 3 May.
  let west, east;
  beforeAll(async () => {
    west = await fixture.startShared({ TIME_ZONE: 'Etc/GMT+12' }, clock);
    east = await fixture.startShared({ TIME_ZONE: 'Pacific/Kiritimati' }, clock);
  });

  it.each([
    ['Pacific/Kiritimati', undefined, '2024-05-03'],
    ['Pacific/Kiritimati', 'yesterday', '2024-05-02'],
    ['Pacific/Kiritimati', '2024-05-04', '2024-05-04'],
    ['Etc/GMT+12', 'today', '2024-05-01'],
    ['asia/TOKYO', '-7d', '2024-04-25'],
    ['Asia/Tokyo', '2024-04-20T15:00Z', '2024-04-21'],
    ['Asia/Tokyo', '2024-04-18T23:59', '2024-04-18'],
    ['Asia/Kathmandu', '2024-04-10T18:14:59Z', '2024-04-10'],
    ['Asia/Kathmandu', '2024-04-10T18:15:00Z', '2024-04-11'],
    ['America/Los_Angeles', '2024-03-10T07:30Z', '2024-03-09'],
    ['America/Los_Angeles', '2024-03-11T07:30Z', '2024-03-11'],
  ])('in %s puts %s on %s, whatever the zone of the store', async (timeZone, at, day) => {
    for (const service of [west, east]) {
      expect((await service.post(path, { ...user, at, timeZone })).body).toMatchObject({ day });
      expect(await service.list({ from: day, to: day })).toEqual([1]);
    }
  });

  it("refuses a day after that zone's tomorrow", async () => {
    expect(
      await west.post(path, { ...user, at: '2024-05-05', timeZone: 'Pacific/Kiritimati' }),
    ).toMatchObject(refusal(400, 'tomorrow (2024-05-04)'));
    expect(await east.post(path, { ...user, at: '2024-05-03', timeZone: 'Etc/GMT+12' })).toMatchObject(
      refusal(400, 'tomorrow (2024-05-02)'),
    );
  });

  it.each(['Tokyo', 'PST', '', ' Asia/Tokyo', 9, null])('refuses the name %j', async (timeZone) => {
    expect(await west.post(path, { ...user, event: 'refused', timeZone })).toMatchObject(
      refusal(400, 'timeZone must be an IANA name such as Europe/Berlin'),
    );
    expect(await west.count({ event: 'refused', from: '-3d' })).toBe(0);
  });
});

describe('a batch', () => {
  it('is written as bytes when dense, and keeps the bits that were there', async () => {
    const service = await fixture.start();
    await service.record([1, 50_001, 300_000]);
    const userIds = idsFrom(0, 100_000).map((id) => 2 * id);

    const calls = await callsDuring(fixture.redis, async () => {
      const { body } = await service.post('/v1/logins/batch', { userIds });
      expect(body).toEqual({ day: '2020-05-20', received: 100_000 });
    });

    expect(calls.bitfield).toBeUndefined();
    expect(await service.count()).toBe(100_003);
  });

  it('is refused whole for one bad id, whose index the message gives', async () => {
    const service = await fixture.start();

    expect(await service.post('/v1/logins/batch', { userIds: [1, 2, 'x'] })).toMatchObject(
      refusal(400, 'userIds[2]'),
    );
    expect(await service.count()).toBe(0);
  });
});

describe('integer ids', () => {
  it('start at bit 0 with ID_BASE', async () => {
    const service = await fixture.start({ ID_BASE: '10001' });
    await service.record([10_001]);

    expect(await fixture.redis.client.getbit('user:view:2020-5-20', 0)).toBe(1);
    expect(await service.list()).toEqual([10_001]);
    expect(await service.post('/v1/logins', { userId: 10_000 })).toMatchObject(refusal(400, 'ID_BASE'));
  });

  it('refuses user 740,000,000 when flat, and allocates nothing', async () => {
    const service = await fixture.start();

    const reply = await service.post('/v1/logins', { userId: 740_000_000 });

    expect(reply).toMatchObject(refusal(400, 'ID_BASE', 'LAYOUT', 'USER_IDS'));
    expect(await fixture.redis.client.keys('user:*')).toEqual([]);
  });

  it('counts user 740,000,000 in 128 KiB when sharded', async () => {
    const service = await fixture.start({ LAYOUT: 'sharded' });
    await service.record([740_000_000]);

    expect(await service.list()).toEqual([740_000_000]);
    expect(await fixture.redis.client.keys('*user:*')).toEqual(['{740}user:view:2020-5-20']);
    expect(await fixture.redis.client.memory('USAGE', '{740}user:view:2020-5-20')).toBeLessThan(129 * 1024);
  });
});

describe.each(['integer', 'string'])('`added`, with %s ids', (USER_IDS) => {
  it('is true for exactly one of many equal logins on two replicas', async () => {
    const replicas = [await fixture.start({ USER_IDS }), await fixture.start({ USER_IDS })];
    const checkIn = async (userId, n, more = {}) =>
      (await replicas[n % 2].post('/v1/logins', { userId, ...more })).body.added;

    for (const userId of [1, 2, 3]) {
      const replies = await Promise.all(Array.from({ length: 20 }, (_, n) => checkIn(userId, n)));
      expect(replies.sort()).toEqual([...Array(19).fill(false), true]);
    }
    expect([await checkIn(1, 0, { at: 'yesterday' }), await checkIn(1, 1, { event: 'buy' })]).toEqual([
      true,
      true,
    ]);
  });
});
