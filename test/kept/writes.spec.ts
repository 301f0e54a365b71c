import { bodyOf, refusal } from '../support/api';
import { Model, shift } from '../support/model';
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
import { save } from '../support/traits';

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
  await service.record([1], TODAY, 'buy');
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

it('follows a saved segment that another replica redefines, in counts and in filters', async () => {
  const [service, other] = [await fixture.start(), await fixture.start()];
  await service.record([1, 2, 3], YESTERDAY);
  await service.record([1], LAST_WEEK);
  await save(other, 'inner', { segment: { from: YESTERDAY, to: YESTERDAY } });
  await save(other, 'outer', { segment: { not: { saved: 'inner' } } });
  const filter = JSON.stringify({ saved: 'outer' });
  const ask = async () => [
    await service.countSegment({ saved: 'outer' }),
    (await service.report('active', { from: YESTERDAY, filter })).points[0].count,
  ];
  expect(await ask()).toEqual([0, 0]);
  expect(await cacheUseDuring(service, ask)).toEqual({ hits: 2, misses: 0 });

  await save(other, 'inner', { segment: { from: LAST_WEEK, to: LAST_WEEK } });
  expect(await ask()).toEqual([2, 2]);
});

it('follows days that another replica packs, edits and drops', async () => {
  const repeater = await Repeater.withHistory(await fixture.start());
  const { service, model } = repeater;
  const other = await fixture.start({ PACK_AFTER_DAYS: '2', KEEP_DAYS: '40' });
  const [dropped, packed] = [shift(TODAY, -42), shift(TODAY, -35)];
  const countOn = (to) => service.get('/v1/active/count', { to });
  await countOn(dropped);

  bodyOf(await other.post('/v1/rollups/run'));
  expect((await other.ask('/v1/storage')).events[0].packedDays).toBeGreaterThan(0);
  expect(await countOn(dropped)).toMatchObject(refusal(400, 'KEEP_DAYS'));

  const changes = [
    () => repeater.record([NEWCOMER], packed, 'view', other),
    () => repeater.record([78], dropped, 'view', other),
    async () => {
      bodyOf(await other.post('/v1/users/erase', { userIds: [USERS[0], 78] }));
      model.remove(({ id }) => id === USERS[0] || id === 78);
    },
  ];
  await repeater.compare();
  for (const change of changes) {
    await countOn(packed);
    await change();
    expect(await service.count({ to: packed })).toBe(model.select({ to: packed }).size);
    await repeater.compare();
  }
});

it('counts a packed day that is today by the clock of a replica far behind', async () => {
  const service = await fixture.start({ PACK_AFTER_DAYS: '2' });
  await service.record([999_999], '2020-03-01');
  bodyOf(await service.post('/v1/rollups/run'));
  expect((await service.ask('/v1/storage')).events[0].packedDays).toBe(1);
  service.clock.set('2020-03-01T12:00:00Z');

  expect([await service.count(), await service.count()]).toEqual([1, 1]);
});

it("follows another program's key for today as it appears, grows and goes", async () => {
  const service = await fixture.start();
  const { client } = fixture.redis;
  await service.record([1], YESTERDAY);
  const [key, counts] = [dayKeyOf(TODAY), []];
  for (const bit of [2, undefined, 3, 900_000, undefined, 4]) {
    await (bit ? client.setbit(key, bit, 1) : client.del(key));
    counts.push(await service.count({ from: YESTERDAY }));
  }

  expect(counts).toEqual([2, 1, 2, 3, 1, 2]);
});

it('counts foreign SETBITs on keys of a DAY_KEY that has no fixed start', async () => {
  const service = await fixture.start({ DAY_KEY: '{YYYY}{MM}{DD}:dau' });
  const ask = () => service.count({ to: YESTERDAY });
  await service.record([7], YESTERDAY);
  expect(await cacheUseDuring(service, () => ask().then(ask))).toEqual({ hits: 1, misses: 1 });

  await fixture.redis.client.setbit('20200519:dau', 6, 1);
  expect(await ask()).toBe(2);
});
