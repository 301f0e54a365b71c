import { DateTime } from 'luxon';
import { bodyOf, refusal } from '../support/api';
import { Command } from '../support/command';
import { useRedis } from '../support/service';
import { idsFrom } from '../support/worked-example';

const fixture = useRedis();

const MIB = 2 ** 20;
const HEAP_MIB = 160;
/** The heap's cap does not cover buffers and WebAssembly, so the whole process is measured too. */
const RESIDENT_MIB = 512;

// The process has the real clock, so it gets a zone in which midnight is half a day away.
const hoursWest = new Date().getUTCHours() - 12;
const TIME_ZONE = `Etc/GMT${hoursWest < 0 ? '' : '+'}${hoursWest}`;
const dayAt = (days) => DateTime.now().setZone(TIME_ZONE).plus({ days });
const lastDays = (count) => `-${count - 1}d`;

let api;

async function serve(variables = {}) {
  const NODE_OPTIONS = `--max-old-space-size=${HEAP_MIB}`;
  api = await new Command([], { REDIS_URL: fixture.redis.url, TIME_ZONE, NODE_OPTIONS, ...variables }).api();
}

/** A test of a process that must stay within its memory. */
function itHolds(name, variables, test) {
  it(
    name,
    async () => {
      await serve(variables);
      await test();
      const [, resident] = /^process_resident_memory_bytes (\d+)$/m.exec(await api.ask('/metrics'));
      expect(resident / MIB).toBeLessThan(RESIDENT_MIB);
    },
    180_000,
  );
}

/** The data, less what the schedule derives from it in its own time. */
async function records() {
  const derived = /week_logined|month_loginOnce|rollcall:(rollup|summar|scratch|changes|events)/;
  return [...(await fixture.redis.snapshot())]
    .filter(([key]) => !derived.test(key))
    .map(([key, dump]) => `${key} ${dump.subarray(-8).toString('hex')}`)
    .sort();
}

/** Sends a request one step past a limit, and then at it. Gives the second's answer. */
async function atEdge(limit, send, status, ...words) {
  const before = await records();
  expect(await send(limit + 1)).toMatchObject(refusal(status, ...words));
  expect(await records()).toEqual(before);
  return bodyOf(await send(limit));
}

const login = (fields) => api.post('/v1/logins', { userId: 1, ...fields });
const batch = (userIds, event?) => api.post('/v1/logins/batch', { userIds, event });
const postText = (path, body) =>
  api.send('POST', path, { body, headers: { 'content-type': 'application/json' } });

describe('the limits', () => {
  itHolds('of a flat login hold', { ID_BASE: '1000' }, async () => {
    const highest = 1000 + 2 ** 27 - 1;
    await atEdge(0, (step) => login({ userId: 1000 - step }), 400, 'from 1000');
    await atEdge(highest, (userId) => login({ userId }), 400, '2^27', 'ID_BASE', 'LAYOUT', 'USER_IDS');
    expect(await api.list()).toEqual([1000, highest]);

    const loginAt = (at) => login({ userId: 1000, at });
    const first = (step) => loginAt(step ? '1989-12-31T23:59:59' : '1990-01-01T00:00:00');
    expect(await atEdge(0, first, 400, 'at', '1990')).toMatchObject({ day: '1990-01-01' });
    const last = (step) => loginAt(dayAt(1).endOf('day').plus(step).toISO());
    expect(await atEdge(0, last, 400, 'at', 'tomorrow')).toMatchObject({ day: dayAt(1).toISODate() });
    await atEdge(128, (length) => login({ userId: 1000, event: 'e'.repeat(length) }), 400, 'event', '128');
  });

  itHolds('of a sharded id hold', { LAYOUT: 'sharded' }, async () => {
    await atEdge(2 ** 32 - 1, (userId) => login({ userId }), 400, '2^32', 'ID_BASE', 'LAYOUT', 'USER_IDS');
    expect(await api.list()).toEqual([2 ** 32 - 1]);
  });

  itHolds('of string ids hold', { USER_IDS: 'string' }, async () => {
    await atEdge(Number.MAX_SAFE_INTEGER, (userId) => login({ userId }), 400, '2^53', 'as a string');
    const ofBytes = (bytes) => 'é'.repeat(127).padEnd(bytes - 127, 'x');
    await atEdge(256, (bytes) => login({ userId: ofBytes(bytes) }), 400, 'userId', '256 bytes');
    expect(await api.list()).toEqual(['9007199254740991', ofBytes(256)]);

    const longIds = (count) => idsFrom(0, count).map((id) => String(id).padStart(80, 'u'));
    await atEdge(100_000, (count) => batch(longIds(count)), 413, 'userIds', '100,000');
    expect(await api.count()).toBe(100_002);
  });

  itHolds('of a request and a page hold', {}, async () => {
    await atEdge(100_000, (count) => batch(idsFrom(0, count)), 413, 'userIds', '100,000');
    const padded = (bytes) => postText('/v1/logins', '{"userId":100000}'.padEnd(bytes));
    await atEdge(8 * MIB, padded, 413, '8 MiB');
    const erase = (count) => api.post('/v1/users/erase', { userIds: idsFrom(0, count) });
    await atEdge(1_000, erase, 413, 'userIds', '1,000');
    expect(await api.count()).toBe(99_001);

    for (const page of [
      (limit) => api.get('/v1/active/users', { limit }),
      (limit) => api.post('/v1/segments/users', { segment: { from: 'today' }, limit }),
    ]) {
      expect((await atEdge(10_000, page, 400, 'limit', '10,000')).userIds).toEqual(idsFrom(1_000, 10_000));
    }

    const brackets = `{"segment":${'['.repeat(4 * MIB - 8)}${']'.repeat(4 * MIB - 8)}}`;
    expect(await postText('/v1/segments/count', brackets)).toMatchObject(refusal(400, '250,000'));
    expect(await api.get(`/v1/users/${'8'.repeat(17_000)}`)).toMatchObject(refusal(431, '16 KiB'));
  });

  itHolds('of events hold', {}, async () => {
    for (const first of idsFrom(0, 37)) {
      await Promise.all(idsFrom(27 * first, 27).map((index) => api.record([1], 'today', `event${index}`)));
    }
    await api.record([1], 'today', 'last');
    const before = await records();

    expect(await login({ event: 'more' })).toMatchObject(refusal(400, '"more"', '1,000 events'));
    expect(await records()).toEqual(before);
    expect((await api.ask('/v1/events')).events).toHaveLength(1_000);
    await api.record([2], 'today', 'last');
    await api.delete('/v1/events/last', { from: 'today', to: 'today' });
    expect((await login({ event: 'more' })).status).toBe(200);
  });

  describe('of questions', () => {
    // User 1 came on each of 3,660 days, and user 80,000 on every other one, today included.
    beforeEach(async () => {
      const writes = idsFrom(0, 3_660).flatMap((age) => {
        const key = `user:view:${dayAt(-age).toFormat('y-M-d')}`;
        return [
          ['setbit', key, 1, 1],
          ['setbit', key, 80_000, 1 - (age % 2)],
        ];
      });
      await fixture.redis.client.pipeline(writes).exec();
    });
    const over = (path, query?) => (days) => api.get(path, { ...query, from: lastDays(days) });

    itHolds('hold for selections', {}, async () => {
      const all = await atEdge(3_660, over('/v1/active/count', { match: 'all' }), 400, 'from', '3,660');
      expect(all.count).toBe(1);
      expect((await atEdge(3_660, over('/v1/users/80000'), 400, '3,660')).days).toHaveLength(1_830);
      const regulars = await atEdge(366, over('/v1/active/count', { minDays: 183 }), 400, 'minDays', '366');
      expect(regulars.count).toBe(2);
      const daily = (minDays) => api.get('/v1/active/count', { from: lastDays(366), minDays });
      expect((await atEdge(366, daily, 400, 'minDays', '366')).count).toBe(1);

      const drop = (days) => api.delete('/v1/events/view', { from: lastDays(days), to: 'today' });
      await atEdge(3_660, drop, 400, '3,660');
      expect(await api.count({ match: 'ever' })).toBe(0);
    });

    itHolds('hold for reports', {}, async () => {
      const { buckets } = await atEdge(366, over('/v1/reports/stickiness'), 400, 'stickiness', '366');
      expect(buckets.filter(({ count }) => count > 0).map(({ days }) => days)).toEqual([183, 366]);

      const rolling = (window) => api.get('/v1/reports/active', { from: lastDays(1_100), window });
      const { points } = await atEdge(366, rolling, 400, 'window', '366');
      expect(points.map(({ count }) => count)).toEqual(Array(1_100).fill(2));
      await atEdge(1_100, over('/v1/reports/active'), 400, 'points', '1,100');
      const lifecycle = await atEdge(1_100, over('/v1/reports/lifecycle'), 400, 'points', '1,100');
      expect(lifecycle.points[1_099]).toMatchObject({ new: 0, returning: 1, resurrected: 1, dormant: 0 });

      const retention = over('/v1/reports/retention', { cohort: 'active', mode: 'onOrAfter' });
      expect((await atEdge(120, retention, 400, 'cohorts', '120')).overall).toEqual([
        ...Array(119).fill(1),
        null,
      ]);
    });

    itHolds('hold for segments', {}, async () => {
      const count = (segmentOf) => (size) => api.post('/v1/segments/count', { segment: segmentOf(size) });
      const wide = (size) => ({ and: idsFrom(0, size).map((age) => ({ from: `-${age}d`, to: `-${age}d` })) });
      const deep = (depth) => (depth === 0 ? { from: 'today' } : { not: deep(depth - 1) });
      const long = (days) => ({ or: [3_660, 3_659, days - 7_319].map((size) => ({ from: lastDays(size) })) });

      expect(await atEdge(100, count(wide), 400, 'segment', '100 selections')).toEqual({ count: 1 });
      expect(await atEdge(10, count(deep), 400, 'segment', '10 deep')).toEqual({ count: 2 });
      expect(await atEdge(10_000, count(long), 400, 'segment', '10,000 days')).toEqual({ count: 2 });
    });
  });
});
