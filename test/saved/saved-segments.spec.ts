import { refusal } from '../support/api';
import { useRedis } from '../support/service';
import { range, save } from '../support/traits';

const fixture = useRedis();

const TODAY = { from: 'today' };
const namesOf = async (service) => (await service.ask('/v1/saved-segments')).segments.map(({ name }) => name);

describe('a saved segment', () => {
  it('takes no unit, since its snapshot and its metric are of users', async () => {
    const service = await fixture.start();

    const reply = await save(service, 'teams', { segment: TODAY, rollup: true, unit: 'account' });

    expect(reply).toMatchObject(refusal(400, 'Unknown field "unit"'));
  });

  it('is read back as it was written, and its relative days stay relative', async () => {
    const service = await fixture.start();
    await service.record([1, 2]);
    const stored = {
      name: 'a/b 今日',
      version: expect.any(String),
      segment: TODAY,
      description: 'Here today',
      rollup: null,
    };

    expect((await save(service, stored.name, { segment: TODAY, description: 'Here today' })).body).toEqual(
      stored,
    );

    expect(await service.ask(`/v1/saved-segments/${encodeURIComponent(stored.name)}`)).toEqual(stored);
    expect(await service.ask('/v1/saved-segments')).toEqual({ segments: [stored] });
    expect(await service.countSegment({ saved: stored.name })).toBe(2);
    service.clock.set('2020-05-21T12:00:00Z');
    expect(await service.countSegment({ saved: stored.name })).toBe(0);
  });

  it('means what it is defined as now, also inside another', async () => {
    const service = await fixture.start();
    await service.record([1]);
    await service.record([2], 'yesterday');
    await save(service, 'inner', { segment: TODAY });
    await save(service, 'outer', { segment: { not: { saved: 'inner' } } });
    expect(await service.listSegment({ saved: 'outer' })).toEqual([2]);

    await save(service, 'inner', { segment: { from: 'yesterday', to: 'yesterday' } });

    expect(await service.listSegment({ saved: 'outer' })).toEqual([1]);
  });

  it('cannot be deleted while another refers to it', async () => {
    const service = await fixture.start();
    await save(service, 'inner', { segment: TODAY });
    await save(service, 'outer', { segment: { and: [TODAY, { not: { saved: 'inner' } }] } });

    expect(await service.delete('/v1/saved-segments/inner')).toMatchObject(refusal(409, 'outer'));

    for (const name of ['outer', 'inner', 'inner']) {
      expect((await service.delete(`/v1/saved-segments/${name}`)).status).toBe(204);
    }
    expect(await service.get('/v1/saved-segments/inner')).toMatchObject(refusal(404, 'inner'));
  });

  it('is refused if it is wrong, makes a circle or names an unknown one', async () => {
    const service = await fixture.start();
    await save(service, 'first', { segment: TODAY });
    await save(service, 'second', { segment: { saved: 'first' } });

    expect(await save(service, 'first', { segment: { saved: 'second' } })).toMatchObject(
      refusal(400, 'circle'),
    );
    expect(await save(service, 'self', { segment: { saved: 'self' } })).toMatchObject(refusal(400, 'circle'));
    expect(await save(service, 'x', { segment: { saved: 'frist' } })).toMatchObject(
      refusal(400, 'frist', 'first'),
    );
    expect(await save(service, 'x', { segment: { from: 'soon' } })).toMatchObject(
      refusal(400, 'segment.from'),
    );
    expect(await save(service, '*', { segment: TODAY })).toMatchObject(refusal(400, 'name'));
    expect(await namesOf(service)).toEqual(['first', 'second']);
  });

  it('cannot be changed so that another, which uses it through a third, passes a limit', async () => {
    const service = await fixture.start();
    const times = (count, segment) => ({ segment: { or: Array(count).fill(segment) } });
    await service.record([1]);
    await save(service, 'inner', { segment: TODAY });
    await save(service, 'middle', times(5, { saved: 'inner' }));
    await save(service, 'outer', times(5, { saved: 'middle' }));

    expect(await save(service, 'inner', times(5, TODAY))).toMatchObject(
      refusal(400, '"outer"', '100 selections'),
    );

    expect((await save(service, 'inner', times(4, TODAY))).status).toBe(200);
    expect(await service.countSegment({ saved: 'outer' })).toBe(1);
  });

  it('can be changed though another that uses it has outgrown a limit with time', async () => {
    const service = await fixture.start();
    await save(service, 'inner', { segment: TODAY });
    await save(service, 'outer', {
      segment: { and: [{ saved: 'inner' }, { from: '2020-01-01', minDays: 2 }] },
    });
    service.clock.set('2021-05-21T12:00:00Z');

    expect((await save(service, 'inner', { segment: { from: '-1d' } })).status).toBe(200);
  });

  it('counts toward a limit even if it only names another', async () => {
    const service = await fixture.start();
    await save(service, 'first', { segment: TODAY });
    await save(service, 'second', { segment: { saved: 'first' } });
    await save(service, 'third', { segment: { saved: 'second' } });
    const hundredTimes = (saved) => ({ segment: { or: Array(100).fill({ saved }) } });

    expect((await save(service, 'x', hundredTimes('second'))).status).toBe(200);
    expect(await save(service, 'x', hundredTimes('third'))).toMatchObject(refusal(400, '200 references'));
  });

  it('warns of an event that has no data when it is saved', async () => {
    const service = await fixture.start();
    await service.record([1], 'today', 'purchase');

    const { body } = await save(service, 'buyers', { segment: { ...TODAY, event: 'purchse' } });

    expect(body.warnings).toEqual([expect.stringContaining('"purchase"')]);
  });

  it('is not made part of a circle, or left dangling, by two replicas at once', async () => {
    const [one, other] = [await fixture.start(), await fixture.start()];
    const statusesOf = async (...requests) => (await Promise.all(requests)).map(({ status }) => status);
    for (const name of ['a', 'b', 'c']) await save(one, name, { segment: TODAY });

    const circle = await statusesOf(
      save(one, 'a', { segment: { saved: 'b' } }),
      save(other, 'b', { segment: { saved: 'a' } }),
    );
    const dangling = await statusesOf(
      save(one, 'd', { segment: { saved: 'c' } }),
      other.delete('/v1/saved-segments/c'),
    );

    expect(circle.sort()).toEqual([200, 400]);
    expect([
      [200, 409],
      [400, 204],
    ]).toContainEqual(dangling);
  });

  it('is refused past each limit, while those that exist can still change', async () => {
    const service = await fixture.start();
    for (const index of range(50)) await save(service, `r${index}`, { segment: TODAY, rollup: true });
    const fillers = range(949).map((index) => ({
      name: `s${index}`,
      segment: TODAY,
      description: null,
      rollup: false,
    }));
    await fixture.redis.client.hset(
      'rollcall:saved-segments',
      Object.fromEntries(fillers.map((filler) => [filler.name, JSON.stringify(filler)])),
    );
    const long = { trait: 'city', in: range(1_000).map((index) => String(index).padEnd(100, 'x')) };

    expect(await save(service, 'last', { segment: long })).toMatchObject(refusal(400, '64 KiB'));
    expect(await save(service, 'last', { segment: TODAY, rollup: true })).toMatchObject(refusal(400, '50'));
    expect((await save(service, 'last', { segment: TODAY })).status).toBe(200);
    expect(await save(service, 'more', { segment: TODAY })).toMatchObject(refusal(400, '1,000'));
    expect((await save(service, 'r0', { segment: { from: '-1d' }, rollup: true })).status).toBe(200);
    expect(await namesOf(service)).toHaveLength(1_000);
  });
});
