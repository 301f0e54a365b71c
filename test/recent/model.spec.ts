import fc from 'fast-check';
import { bodyOf } from '../support/api';
import { TestCluster } from '../support/cluster';
import { forThisTest, startService } from '../support/faults';
import { POPULATIONS } from '../support/model-comparison';
import { TestRedis } from '../support/redis';
import { TestClock } from '../support/service';

const SEED = Number(process.env.SEED ?? 1);
const [MINUTE, HOUR] = [60_000, 3_600_000];
const RECENT_HOURS = 6;
const ROUNDS = 12;

const iso = (time) => new Date(time).toISOString().replace('.000', '');
const minuteOf = (time) => Math.floor(time / MINUTE) * MINUTE;

/** Keeps every visit, and reads hours off the zone's wall clock, minute by minute. */
class Model {
  visits = [];

  constructor(timeZone) {
    const fields = { year: 'numeric', month: '2-digit', day: '2-digit', hour: '2-digit', hourCycle: 'h23' };
    this.clock = new Intl.DateTimeFormat('en-CA', { timeZone, timeZoneName: 'longOffset', ...fields });
  }

  dayOf(time) {
    return this.clock.format(time).slice(0, 10);
  }

  hourOf(time) {
    let start = minuteOf(time);
    const reading = this.clock.format(start);
    while (this.clock.format(start - MINUTE) === reading) start -= MINUTE;
    return start;
  }

  record(userIds, time, event) {
    const [minute, hour, day] = [minuteOf(time), this.hourOf(time), this.dayOf(time)];
    this.visits.push(...userIds.map((id) => ({ id, minute, hour, day, event })));
  }

  users(test) {
    return new Set(this.visits.filter(test).map(({ id }) => id));
  }

  online(minutes, now) {
    return this.users(({ minute }) => minute <= now && minute >= minuteOf(now) - minutes * MINUTE);
  }

  /** The starts of the hours that have begun and are still kept. */
  hours(now) {
    const starts = [this.hourOf(now)];
    while (starts[0] > now - RECENT_HOURS * HOUR) starts.unshift(this.hourOf(starts[0] - MINUTE));
    return starts;
  }
}

function roundsAmong(users) {
  const ids = fc.oneof(
    fc.subarray(users, { minLength: 1, maxLength: 8 }),
    fc.subarray(users, { minLength: 1 }),
  );
  const secondsAgo = fc.oneof(
    fc.constant(0),
    fc.integer({ min: -300, max: 2_400 }),
    fc.integer({ min: 0, max: 9 * 3_600 }),
  );
  const write = fc.record({
    ids,
    secondsAgo,
    event: fc.constantFrom('view', 'order'),
    isSingle: fc.boolean(),
  });
  return fc.record({
    secondsLater: fc.integer({ min: 0, max: 400 }),
    writes: fc.array(write, { minLength: 2, maxLength: 5 }),
    erased: fc.option(fc.subarray(users, { minLength: 1, maxLength: 20 }), { freq: 2 }),
    minutes: fc.integer({ min: 1, max: 30 }),
    hourIndex: fc.nat(),
  });
}

async function change(service, model, now, { writes, erased }) {
  for (const { ids, secondsAgo, event, isSingle } of writes) {
    const time = now - secondsAgo * 1_000;
    const [userIds, at] = [isSingle ? ids.slice(0, 1) : ids, secondsAgo === 0 ? undefined : iso(time)];
    if (isSingle) bodyOf(await service.post('/v1/logins', { userId: userIds[0], event, at }));
    else await service.record(userIds, at, event);
    model.record(userIds, time, event);
  }
  if (!erased) return;
  bodyOf(await service.post('/v1/users/erase', { userIds: erased }));
  model.visits = model.visits.filter(({ id }) => !erased.includes(id));
}

async function compare(service, model, now, { minutes, hourIndex }) {
  const [today, hours] = [model.dayOf(now), model.hours(now)];
  const hour = hours[hourIndex % hours.length];
  const online = model.online(minutes, now);
  const inHour = (start) => model.users((visit) => visit.hour === start);
  const ordered = { event: 'order', from: 'today' };
  const buyers = model.users(({ event, day }) => event === 'order' && day === today);
  const among = (users, others, isIn = true) => new Set([...users].filter((id) => others.has(id) === isIn));

  for (const [segment, users] of [
    [{ online: minutes }, online],
    [{ hour: iso(hour) }, inHour(hour)],
    [{ and: [{ online: minutes }, ordered] }, among(online, buyers)],
    [{ and: [{ hour: iso(hour) }, { not: { online: minutes } }] }, among(inHour(hour), online, false)],
    [
      { or: hours.map((start) => ({ hour: iso(start) })) },
      model.users((visit) => hours.includes(visit.hour)),
    ],
  ]) {
    expect([segment, new Set(await service.listSegment(segment))]).toEqual([segment, users]);
    expect([segment, await service.countSegment(segment)]).toEqual([segment, users.size]);
  }
  expect(await service.ask('/v1/active/online', { minutes })).toEqual({ count: online.size });

  const pointsOf = (countOf) =>
    hours.map((start) => ({
      start: iso(start),
      count: countOf(inHour(start)),
      partial: start === hours.at(-1),
    }));
  expect((await service.report('hourly')).points).toEqual(pointsOf((users) => users.size));
  expect((await service.report('hourly', { filter: ordered })).points).toEqual(
    pointsOf((users) => among(users, buyers).size),
  );
}

const single = async () => ({ settings: { REDIS_URL: (await forThisTest(TestRedis.start())).url } });
const cluster = () => forThisTest(TestCluster.start());

// Each begins shortly before its zone's clocks change, or before its midnight.
it.each([
  ['America/New_York', '2019-11-03T03:00:00Z', 'flat', 'integer', single],
  ['Australia/Lord_Howe', '2019-10-05T13:00:00Z', 'flat', 'string', single],
  ['Australia/Lord_Howe', '2020-04-04T12:30:00Z', 'sharded', 'integer', single],
  ['Asia/Kathmandu', '2020-05-01T16:00:00Z', 'sharded', 'string', cluster],
  ['America/Sao_Paulo', '2018-11-04T01:00:00Z', 'sharded', 'integer', cluster],
])(
  'minutes and hours equal a model in %s from %s, %s with %s ids, amid late writes and erasures',
  async (TIME_ZONE, start, LAYOUT, USER_IDS, startRedis) => {
    const { settings } = await startRedis();
    const variables = { ...settings, TIME_ZONE, LAYOUT, USER_IDS, RECENT_HOURS: String(RECENT_HOURS) };
    const [service, model] = [await startService(variables, new TestClock(start)), new Model(TIME_ZONE)];
    const rounds = roundsAmong(POPULATIONS[USER_IDS === 'string' ? 'string' : LAYOUT]);

    let now = Date.parse(start);
    for (const [index, round] of fc
      .sample(fc.noBias(rounds), { seed: SEED + now, numRuns: ROUNDS })
      .entries()) {
      // Some rounds share their minutes, and together they outlast the hours that are kept.
      now += round.secondsLater * 1_000 + (index % 2) * HOUR;
      service.clock.set(iso(now));
      // Asked before the change too, so that a kept answer would show.
      await compare(service, model, now, round);
      await change(service, model, now, round);
      await compare(service, model, now, round);
    }
  },
);
