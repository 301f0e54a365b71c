import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { bodyOf } from '../support/api';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { holdersOf, range, save, setTraits, uploadTraits } from '../support/traits';

const fixture = useRedis();

async function startTwo(settings?) {
  const tap = await Tap.before(fixture.redis);
  return {
    tap,
    slow: await fixture.start({ ...settings, REDIS_URL: tap.url }),
    other: await fixture.start(settings),
  };
}

/** Numbers the values in this order, and leaves them to nobody. */
async function number(service, values) {
  const rows = [...values, ''].map((value) => `0,${value}\n`);
  bodyOf(await uploadTraits(service, `user_id,plan\n${rows.join('')}`, { columns: 'plan' }));
}

/** A relay to Redis that passes commands on one by one, and does something after each that names a trait's digit. */
async function afterEachDigit(action) {
  const relay = createServer({ noDelay: true }, async (service) => {
    const upstream = connect({ host: '127.0.0.1', port: fixture.redis.port, noDelay: true });
    pipeline(upstream, service, () => undefined);
    try {
      for await (const packet of service) {
        for (const command of packet.toString('latin1').split(/(?=\*\d+\r\n\$)/)) {
          upstream.write(command, 'latin1');
          if (command.includes('rollcall:trait:')) await action();
        }
      }
    } catch {
      // The service has hung up.
    }
    upstream.destroy();
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return relay;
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

      expect([{ c: 1 }, { d: 1 }]).toContainEqual(groupsOf(report));
    }
  });

  const segment = { trait: 'plan', in: ['old', 'new'] };
  const filter = JSON.stringify(segment);
  it.each([
    ['a count', (api) => api.countSegment(segment), 1],
    ['a list', (api) => api.listSegment(segment), [1]],
    [
      'contains',
      async (api) => bodyOf(await api.post('/v1/segments/contains', { segment, userIds: [1] })).contains,
      [true],
    ],
    ['an export', async (api) => bodyOf(await api.post('/v1/segments/export', { segment })), 'user_id\n1\n'],
    ['a filter', async (api) => (await api.report('active', { from: 'today', filter })).points[0].count, 1],
    [
      'a snapshot',
      async (api) => bodyOf(await save(api, 'either', { segment, rollup: true })).rollup.count,
      1,
    ],
    [
      "the trait's values",
      async (api) => (await api.ask('/v1/traits/plan')).values.map(({ count }) => count),
      [1],
    ],
  ])(
    'is in %s of the old value and the new, though nobody had the new one before',
    async (_, ask, expected) => {
      const { tap, slow, other } = await startTwo();
      await other.record([1]);

      for (let nth = 1, hasRaced = true; hasRaced; nth++) {
        await other.delete('/v1/traits/plan');
        await setTraits(other, [1], { plan: 'old' });
        hasRaced = await tap.interleave({
          nth,
          work: async () => expect(await ask(slow)).toEqual(expected),
          other: () => setTraits(other, [1], { plan: 'new' }),
        });
      }
    },
  );

  it('is never counted under a third value, both or neither, though it changes after each digit is read', async () => {
    const writer = await fixture.start();
    // Every digit differs between the numbers 3 and 4, so a torn read gives another.
    const values = ['1', '2', '3', '4', '5', '6', '7'];
    await number(writer, values);
    // So far out that the report is too long for one script, and reads slices.
    const [mover, steady] = [9, values.map((_, index) => 12_000_000 + index)];
    await writer.record([mover, ...steady]);
    for (const [index, plan] of values.entries()) await setTraits(writer, [steady[index]], { plan });
    await setTraits(writer, [mover], { plan: 3 });
    let changes = 0;
    const relay = await afterEachDigit(() => setTraits(writer, [mover], { plan: 3 + (++changes % 2) }));
    const reader = await fixture.start({
      REDIS_URL: `redis://127.0.0.1:${relay.address().port}`,
      CACHE_MB: '0',
    });

    const groups = groupsOf(await reader.report('active', { from: 'today', by: 'plan' }));

    relay.close();
    const alone = Object.fromEntries(values.map((value) => [value, 1]));
    expect([
      { ...alone, 3: 2 },
      { ...alone, 4: 2 },
    ]).toContainEqual(groups);
    expect(changes).toBeGreaterThan(20);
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
