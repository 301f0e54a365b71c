import { bodyOf } from '../support/api';
import { Model, shift } from '../support/model';
import { compareWithModel, POPULATIONS } from '../support/model-comparison';
import {
  cacheUseDuring,
  dayKeyOf,
  LAST_WEEK,
  NEWCOMER,
  Repeater,
  TODAY,
  USERS,
  YESTERDAY,
} from '../support/repeated.questions';
import { useRedis } from '../support/service';

const fixture = useRedis();

describe.each([
  ['flat', { KEY_PREFIX: 'shop:' }, ['shop:']],
  ['sharded', { LAYOUT: 'sharded' }, ['{0}', '{1}']],
])('repeated questions, %s', (_, settings, prefixes) => {
  const keysOf = (day) => prefixes.map((prefix) => prefix + dayKeyOf(day));

  it('are hits amid logins, and take in late writes, deletions and erasures through another replica', async () => {
    const other = await fixture.start(settings);
    const repeater = await Repeater.withHistory(await fixture.start(settings));
    const { model } = repeater;

    await repeater.record([NEWCOMER, USERS[13]], TODAY, 'view', other);
    await repeater.record([USERS[3]], shift(TODAY, 1), 'view', other);
    expect(await repeater.compareAndCount()).toEqual({ hits: 19 * prefixes.length, misses: 0 });

    for (const [id, day, event] of [
      [NEWCOMER, YESTERDAY, 'view'],
      [USERS[13], shift(TODAY, -40), 'view'],
      [USERS[12], shift(TODAY, -90), 'view'],
      [78, LAST_WEEK, 'buy'],
      [79, TODAY, 'search'],
      [5_000_000, LAST_WEEK, 'view'],
    ]) {
      await repeater.record([id], day, event, other);
      await repeater.compare();
    }

    bodyOf(await other.delete(`/v1/users/${NEWCOMER}/days/${YESTERDAY}`));
    model.remove(({ id, day }) => id === NEWCOMER && day === YESTERDAY);
    await repeater.compare();

    bodyOf(await other.delete('/v1/events/view', { from: LAST_WEEK, to: LAST_WEEK }));
    model.remove(({ event, day }) => event === 'view' && day === LAST_WEEK);
    await repeater.compare();

    bodyOf(await other.post('/v1/users/erase', { userIds: [USERS[1], USERS[9]] }));
    model.remove(({ id }) => id === USERS[1] || id === USERS[9]);
    await repeater.compare();
  });

  it("take in another program's SETBIT, DEL, RENAME and FLUSHDB at once", async () => {
    const repeater = await Repeater.withHistory(await fixture.start(settings));
    const [{ model }, { client }] = [repeater, fixture.redis];

    for (const day of [YESTERDAY, TODAY]) {
      await client.setbit(keysOf(day)[0], NEWCOMER, 1);
      model.record([NEWCOMER], day);
      await repeater.compare();
    }

    await client.del(keysOf(LAST_WEEK));
    model.remove(({ day }) => day === LAST_WEEK);
    await repeater.compare();

    await client.setbit('elsewhere', 80, 1);
    await client.rename('elsewhere', keysOf(LAST_WEEK)[0]);
    model.record([80], LAST_WEEK);
    await repeater.compare();

    await client.flushdb();
    repeater.model = new Model(TODAY);
    await repeater.compare();
    // As many writes as before, of other users.
    await Repeater.withHistory(repeater.service, USERS.toReversed());
  });
});

it('counts each of 200 foreign SETBITs in the very next answer', async () => {
  const service = await fixture.start();
  const counts = [];
  for (let id = 0; id < 200; id++) {
    await fixture.redis.client.setbit(dayKeyOf(id % 2 ? YESTERDAY : TODAY), 199 - id, 1);
    counts.push(await service.count({ from: LAST_WEEK }));
  }

  expect(counts).toEqual(counts.map((_, index) => index + 1));
});

it('follows midnight, and a clock that is set back', async () => {
  const service = await fixture.start();
  const counts = [];
  for (const [id, today] of [TODAY, shift(TODAY, 1), TODAY, shift(TODAY, 1), YESTERDAY].entries()) {
    service.clock.set(`${today}T00:00:01Z`);
    counts.push(await service.count({ from: YESTERDAY, to: TODAY }));
    await service.record([id], TODAY);
    counts.push(await service.count({ from: YESTERDAY, to: TODAY }));
  }

  expect(counts).toEqual([0, 1, 1, 2, 2, 3, 3, 4, 4, 5]);
});

it.each([
  ['flat', {}, POPULATIONS.flat],
  ['sharded, with string ids', { LAYOUT: 'sharded', USER_IDS: 'string' }, POPULATIONS.string],
])(
  'equals the model when each random question is asked again after changes, %s',
  async (_, settings, users) => {
    const service = await fixture.start(settings);
    await compareWithModel(service, users, {
      seed: Number(process.env.SEED ?? 1),
      rounds: 5,
      asksAgain: true,
    });

    const metrics = await service.metrics();
    expect(metrics.rollcall_cache_hits_total).toBeGreaterThan(0);
    expect(metrics.rollcall_cache_misses_total).toBeGreaterThan(0);
  },
);

it('follows a trait that changes, gains a digit, and is deleted', async () => {
  const service = await fixture.start();
  await service.record([1, 2, 3], YESTERDAY);
  const setPlan = async (userIds, plan) =>
    bodyOf(await service.post('/v1/traits', { userIds, traits: { plan } }));
  const counts = [];
  for (const change of [
    () => setPlan([1, 2], 'pro'),
    () => setPlan([3], 'pro'),
    () => setPlan([1], 'free'),
    () => setPlan([2], null),
    () => service.delete('/v1/traits/plan'),
    () => setPlan([1, 2], 'pro'),
  ]) {
    await change();
    counts.push(
      await service.countSegment({
        and: [
          { from: YESTERDAY, to: YESTERDAY },
          { trait: 'plan', in: ['pro'] },
        ],
      }),
    );
  }

  expect(counts).toEqual([2, 3, 2, 1, 0, 2]);
});

it('counts foreign SETBITs on keys of a DAY_KEY that has no fixed start', async () => {
  const service = await fixture.start({ DAY_KEY: '{YYYY}{MM}{DD}:dau' });
  const ask = () => service.count({ to: YESTERDAY });
  await fixture.redis.client.setbit('20200519:dau', 7, 1);
  expect(await cacheUseDuring(service, () => ask().then(ask))).toEqual({ hits: 1, misses: 1 });

  await fixture.redis.client.setbit('20200519:dau', 6, 1);
  expect(await ask()).toBe(2);
});
