import fc from 'fast-check';
import { DateTime } from 'luxon';
import { refusal } from '../support/api';
import { cursors, days, ids, mangled, partsOfCursor, segments, times } from '../support/inputs';
import { useRedis } from '../support/service';
import { recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const fixture = useRedis();

/** FUZZ_SEED and FUZZ_RUNS search further. */
const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 150) };
const TIME_ZONE = 'America/Santiago';

let service;
async function start(variables = {}) {
  service = await fixture.start({ TIME_ZONE, LAYOUT: 'sharded', ...variables });
  await recordWorkedExample(service);
  await service.tick();
}

/** Every input gets an answer that passes `check`, or a 400 that names its field and writes nothing. */
async function fuzz(inputs, send, field, check) {
  const writes = () => fixture.redis.info('rdb_changes_since_last_save');
  const outcomes = new Set();
  const holds = async (input) => {
    const before = await writes();
    const reply = await send(input);
    outcomes.add(reply.status < 300 ? 'answered' : 'refused');
    if (reply.status < 300) return check(reply.body, input);
    expect(reply).toMatchObject(refusal(400));
    expect(reply.body.message).toMatch(field);
    expect(reply.body.message.length).toBeLessThan(500);
    expect(await writes()).toBe(before);
  };
  await fc.assert(fc.asyncProperty(inputs, holds), RUNS);
  // Inputs that all fall on one side would show little.
  expect(outcomes).toEqual(new Set(['answered', 'refused']));
}

describe('any time', () => {
  it('is recorded on the day that the reply names, or refused', async () => {
    await start();
    const record = (at) => service.post('/v1/logins', { userId: 99, at });

    await fuzz(fc.oneof(mangled(times), mangled(days), fc.jsonValue()), record, /^at /, async ({ day }) => {
      expect(await service.ask(`/v1/users/99/days/${day}`)).toEqual({ active: true });
    });
  });

  it('falls on the day that luxon finds', async () => {
    await start();
    const record = (at) => service.post('/v1/logins', { userId: 99, at });

    await fuzz(times, record, /^at must lie between 1990/, async ({ day }, at) => {
      expect(day).toBe(DateTime.fromISO(at, { zone: TIME_ZONE }).toISODate());
    });
  });
});

describe('any range', () => {
  const ranges = fc.oneof(
    fc.record({ from: mangled(days), to: mangled(days) }, { requiredKeys: [] }),
    days.map((to) => ({ to })),
  );
  const questions = fc.constantFrom(
    ['/v1/active/count', { match: 'first' }],
    ['/v1/users/3', {}],
    ['/v1/reports/active', { window: 7 }],
    ['/v1/reports/lifecycle', { period: 'week' }],
    ['/v1/reports/retention', { period: 'month' }],
    ['/v1/reports/stickiness', {}],
    ['/v1/reports/leaderboard', { rank: 'streak', restDays: 'sunday' }],
  );

  it('is answered for a range that holds its last day, or refused', async () => {
    await start();
    const ask = ([[path, query], range]) => service.get(path, { ...query, ...range });

    await fuzz(fc.tuple(questions, ranges), ask, /^(from|to) /, async ({ from, to }, [, range]) => {
      // A profile does not repeat its range.
      if (from === undefined) return;
      const asked = await service.ask('/v1/active/count', { to: range.to });
      const inOrder = [from, asked.to, to].map((day) => day.padStart(11, '0'));
      expect(inOrder).toEqual(inOrder.toSorted());
    });
  });
});

describe.each(['integer', 'string'])('any %s id', (USER_IDS) => {
  const spelled = (id) => (USER_IDS === 'integer' ? Number(id) + 0 : String(id));

  it('is recorded as itself, or refused with its whole batch', async () => {
    await start({ USER_IDS });
    const record = (id) => service.post('/v1/logins/batch', { userIds: [3, id] });

    await fuzz(ids, record, /^userIds\[1\] /, async (_, id) => {
      const profile = await service.ask(`/v1/users/${encodeURIComponent(id)}`);
      expect(profile).toMatchObject({ userId: spelled(id), lastSeen: '2020-05-20' });
    });
  });
});

describe('any cursor', () => {
  it('continues its own list, or is refused', async () => {
    await start();
    const everybody = await service.list(THREE_DAYS);
    const { nextCursor } = await service.ask('/v1/active/users', { ...THREE_DAYS, limit: 1 });
    const page = (cursor) => service.get('/v1/active/users', { ...THREE_DAYS, cursor });

    await fuzz(mangled(cursors(nextCursor)), page, /^cursor /, async ({ userIds }, cursor) => {
      expect(userIds).toEqual(everybody.filter((id) => id >= partsOfCursor(cursor).offset));
    });
  });
});

describe('any segment', () => {
  it('has a list as long as its count, or is refused', async () => {
    await start();
    const count = (segment) => service.post('/v1/segments/count', { segment });

    await fuzz(segments, count, /segment/, async (answer, segment) => {
      expect(await service.listSegment(segment)).toHaveLength(answer.count);
    });
  });
});
