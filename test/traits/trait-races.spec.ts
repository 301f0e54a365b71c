import { bodyOf } from '../support/api';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { holdersOf, range, setTraits, uploadTraits } from '../support/traits';

const fixture = useRedis();

async function startTwo(settings?) {
  const tap = await Tap.before(fixture.redis);
  return { tap, slow: await fixture.start({ ...settings, REDIS_URL: tap.url }), other: await fixture.start(settings) };
}

/** Numbers the values in this order, and leaves them to nobody. */
async function number(service, values) {
  const rows = [...values, ''].map((value) => `0,${value}\n`);
  bodyOf(await uploadTraits(service, `user_id,plan\n${rows.join('')}`, { columns: 'plan' }));
}

const groupsOf = ({ breakdown }) =>
  Object.fromEntries(breakdown.map(({ kind, value, points }) => [value ?? kind, points[0].count]));

describe('a user whose trait changes during a report', () => {
  it('is counted under the old value or the new, while a trait gains a digit', async () => {
    const { tap, slow, other } = await startTwo();
    await other.record([1]);

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await other.delete('/v1/traits/plan');
      await number(other, ['a', 'b', 'c']);
      await setTraits(other, [1], { plan: 'c' });
      let report;
      hasRaced = await tap.interleave({
        nth,
        work: async () => (report = await slow.report('active', { from: 'today', by: 'plan' })),
        other: () => setTraits(other, [1], { plan: 'd' }),
      });

      // A value that is newer than the report's ranking is among the others.
      expect([{ c: 1 }, { d: 1 }, { other: 1 }]).toContainEqual(groupsOf(report));
    }
  });

  it('is never counted under a third value, both or neither, when bitmaps are read in slices', async () => {
    const [reader, writer] = [await fixture.start(), await fixture.start()];
    // Every digit differs between the numbers 3 and 4, so any torn read gives another.
    await number(writer, ['1', '2', '3', '4', '5', '6', '7']);
    const movers = range(200).map((index) => index * 60_000);
    await writer.record([...movers, 1, 2, 3, 5, 6, 7]);
    for (const id of [1, 2, 3, 5, 6, 7]) await setTraits(writer, [id], { plan: id === 3 ? 4 : id });
    await setTraits(writer, movers, { plan: 3 });

    let isReading = true;
    const writing = (async () => {
      for (let turn = 0; isReading; turn++) await setTraits(writer, movers, { plan: 3 + (turn % 2) });
    })();
    const reports = [];
    try {
      while (reports.length < 15) reports.push(await reader.report('active', { from: 'today', by: 'plan' }));
    } finally {
      isReading = false;
      await writing;
    }

    for (const { 3: old = 0, 4: now = 0, other = 0, ...rest } of reports.map(groupsOf)) {
      expect([old + now + other, rest]).toEqual([201, { 1: 1, 2: 1, 5: 1, 6: 1, 7: 1 }]);
    }
    expect(new Set(reports.map((report) => groupsOf(report)[4])).size).toBeGreaterThan(1);
  });
});

describe('a write of a trait, at whichever step', () => {
  it('is not lost when another gives the trait a digit', async () => {
    const { tap, slow, other } = await startTwo();

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await other.delete('/v1/traits/plan');
      hasRaced = await tap.interleave({
        nth,
        work: () => setTraits(slow, [1], { plan: 'a' }),
        other: () => setTraits(other, [70_000], { plan: 'b' }),
      });

      expect(await holdersOf(other, 'plan')).toEqual({ a: [1], b: [70_000] });
    }
  });

  it('never gives its user a value of a trait that was deleted and made again', async () => {
    const { tap, slow, other } = await startTwo({ LAYOUT: 'sharded' });

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await other.delete('/v1/traits/plan');
      hasRaced = await tap.interleave({
        nth,
        work: () => setTraits(slow, [1], { plan: 'old' }),
        other: async () => {
          await other.delete('/v1/traits/plan');
          await setTraits(other, [2], { plan: 'new' });
        },
      });

      const holders = await holdersOf(other, 'plan');
      expect([{ new: [2] }, { old: [1], new: [2] }]).toContainEqual(holders);
      expect(await other.countSegment({ not: { from: 'today' } })).toBe(Object.keys(holders).length);
    }
  });

  it.each([
    ['string', ['u1']],
    ['integer', range(300, 1)],
  ])('leaves nothing of a %s id that is erased after it began, or all of it', async (USER_IDS, userIds) => {
    const { tap, slow, other } = await startTwo({ USER_IDS });
    await number(other, ['a', 'b', 'c']);

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await setTraits(other, userIds, { plan: 'a' });
      hasRaced = await tap.interleave({
        nth,
        work: () => setTraits(slow, userIds, { plan: 'c' }),
        other: async () => bodyOf(await other.post('/v1/users/erase', { userIds })),
      });

      const { values } = await other.ask('/v1/traits/plan');
      expect([[], [{ value: 'c', count: userIds.length }]]).toContainEqual(values);
      expect(await other.listSegment({ trait: 'plan' })).toEqual(values.length > 0 ? userIds : []);
    }
  });
});
