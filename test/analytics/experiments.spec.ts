import { refusal } from '../support/api';
import { ENTRY_DAY, near, segmentsOf, sizesOf, storeExperiment } from '../support/experiments';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { assign, range, setTraits } from '../support/traits';

const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
});

let stored = 0;
const store = (arms) => storeExperiment(service, `test ${++stored}`, arms);
const reportOn = async (arms, query?) => service.report('experiment', { ...(await store(arms)), ...query });
const countsOf = ({ arms }) =>
  arms.map(({ value, converted, users, pending }) => [value, converted, users, pending]);
const NO_COMPARISON = { difference: null, interval: null, pValue: null, significant: false };

describe('the statistics', () => {
  it('finds that 15% of 1,000 beats 12%, though only just', async () => {
    expect(await reportOn({ new: [150, 1000, 38], control: [120, 1000, 40] })).toEqual({
      from: ENTRY_DAY,
      to: '2020-05-20',
      finishedTo: '2020-05-13',
      goalFrom: 0,
      goalTo: 6,
      partial: true,
      arms: [
        {
          value: 'control',
          users: 1000,
          converted: 120,
          pending: 40,
          rate: 0.12,
          interval: near([0.1013, 0.1416]),
          versusControl: null,
        },
        {
          value: 'new',
          users: 1000,
          converted: 150,
          pending: 38,
          rate: 0.15,
          interval: near([0.1292, 0.1735]),
          versusControl: {
            difference: 0.15 - 0.12,
            interval: near([0, 0.06]),
            pValue: near(0.0496),
            significant: true,
          },
        },
      ],
    });
  });

  // R. G. Newcombe, "Two-sided confidence intervals for the single proportion", Statistics in Medicine 17 (1998), method 3.
  it.each([
    [81, 263, [0.2553, 0.3662]],
    [15, 148, [0.0624, 0.1605]],
    [0, 20, [0, 0.1611]],
    [1, 29, [0.0061, 0.1718]],
  ])('gives the published interval for %d of %d', async (converted, users, interval) => {
    expect((await reportOn({ control: [converted, users] })).arms[0].interval).toEqual(near(interval));
  });

  // R. G. Newcombe, "Interval estimation for the difference between independent proportions", in the same volume, method 10.
  it.each([
    [[56, 70], [48, 80], 0.0524, 0.3339],
    [[9, 10], [3, 10], 0.1705, 0.809],
    [[6, 7], [2, 7], 0.0582, 0.8062],
    [[5, 56], [0, 29], -0.0381, 0.1926],
    [[0, 10], [0, 20], -0.1611, 0.2775],
    [[0, 10], [0, 10], -0.2775, 0.2775],
    [[10, 10], [0, 20], 0.6791, 1],
  ])('gives the published interval for %j against %j', async (arm, control, low, high) => {
    expect((await reportOn({ arm, control })).arms[1].versusControl.interval).toEqual(near([low, high]));
  });

  it('gives the same p-value to an arm that wins and to one that loses', async () => {
    const query = await store({ a: [48, 80], b: [56, 70] });
    const versus = async (control) =>
      (await service.report('experiment', { ...query, control })).arms[1].versusControl;

    expect(await versus('a')).toMatchObject({
      difference: near(0.2),
      pValue: near(0.008),
      significant: true,
    });
    expect(await versus('b')).toMatchObject({
      difference: near(-0.2),
      pValue: near(0.008),
      significant: true,
    });
  });

  it.each([
    [205, 2.5757659008e-7],
    [260, 1.4653303773e-15],
    [600, 9.5053977666e-111],
  ])('keeps the digits of a very small p-value, for %d of 1,000 against 120', async (converted, pValue) => {
    const { arms } = await reportOn({ control: [120, 1000], new: [converted, 1000] });

    expect(arms[1].versusControl.pValue / pValue).toBeCloseTo(1, 8);
  });

  it('ends an interval at exactly 0 or 1 where nobody or everybody converted', async () => {
    const { arms } = await reportOn({ a: [0, 17], b: [17, 17] });

    expect([arms[0].interval[0], arms[1].interval[1], arms[1].versusControl.interval[1]]).toEqual([0, 1, 1]);
  });

  it.each([
    ['5 expected to convert', [2, 50], [8, 50], expect.any(Number)],
    ['4.5 expected to convert', [1, 50], [8, 50], null],
    ['4.5 expected not to', [49, 50], [42, 50], null],
    ['4.9 expected in the smaller arm', [0, 10], [54, 100], null],
    ['nobody converted', [0, 50], [0, 50], null],
    ['everybody converted', [50, 50], [50, 50], null],
    ['one user in each arm', [0, 1], [1, 1], null],
  ])('gives a p-value only for enough users: %s', async (_, control, arm, pValue) => {
    const { versusControl } = (await reportOn({ control, arm })).arms[1];

    expect(versusControl).toMatchObject({ pValue, difference: expect.any(Number) });
    if (pValue === null) expect(versusControl.significant).toBe(false);
  });

  // Against 120 of 1,000, the p-values of 150, 155, 157 and 170 are 0.0496, 0.0230, 0.0166 and 0.0015.
  it.each([
    { converted: [150, 120], significant: [false, false] },
    { converted: [150, 155], significant: [true, true] },
    { converted: [150, 155, 155], significant: [false, false, false] },
    { converted: [120, 170, 155], significant: [false, true, true] },
    { converted: [150, 170, 150, 157], significant: [false, true, false, true] },
  ])("corrects for the number of arms by Holm's steps: $converted", async ({ converted, significant }) => {
    const others = Object.fromEntries(converted.map((count, index) => [`arm ${index}`, [count, 1000]]));

    const { arms } = await reportOn({ control: [120, 1000], ...others });

    expect(arms.slice(1).map(({ versusControl }) => versusControl.significant)).toEqual(significant);
  });

  it('counts an arm without a p-value among those that it corrects for', async () => {
    const { arms } = await reportOn({ control: [120, 1000], large: [150, 1000], tiny: [1, 2] });

    expect(arms.slice(1).map(({ versusControl }) => versusControl)).toMatchObject([
      { pValue: near(0.0496), significant: false },
      { pValue: null, significant: false },
    ]);
  });

  // At p = 0.001, chi-squared is 10.828 for two arms, and 13.816 for three.
  it.each([
    { sizes: [552, 448], isUneven: false },
    { sizes: [553, 447], isUneven: true },
    { sizes: [126, 100, 74], isUneven: false },
    { sizes: [127, 100, 73], isUneven: true },
  ])('warns of an uneven split, pending users included: $sizes', async ({ sizes, isUneven }) => {
    const arms = Object.fromEntries(sizes.map((size, index) => [`arm ${index}`, [0, 50, size - 50]]));

    expect((await reportOn(arms)).warnings.filter((text) => !text.includes('has no data'))).toEqual(
      isUneven ? [expect.stringContaining(`(${sizes.join('; ')}) are unlikely under an even split`)] : [],
    );
  });
});

describe('the arms', () => {
  const valuesOf = ({ arms }) => arms.map(({ value }) => value);

  it('begin with the control, and go on by value', async () => {
    const arms = { d: [1, 2], control: [1, 2], b: [1, 3], a: [1, 1] };

    expect(valuesOf(await reportOn(arms))).toEqual(['control', 'a', 'b', 'd']);
    expect(valuesOf(await reportOn(arms, { control: 'b' }))).toEqual(['b', 'a', 'control', 'd']);
    expect(valuesOf(await reportOn({ y: [1, 3], x: [1, 1] }))).toEqual(['x', 'y']);
  });

  it('have nulls while all their users are pending', async () => {
    const empty = { users: 0, converted: 0, pending: 3, rate: null, interval: null };
    const query = await store({ a: [1, 3], b: [0, 0, 3] });
    const armsWith = async (more) => (await service.report('experiment', { ...query, ...more })).arms;

    expect((await armsWith({}))[1]).toEqual({ value: 'b', ...empty, versusControl: NO_COMPARISON });
    expect(await armsWith({ control: 'b' })).toMatchObject([
      empty,
      { rate: 1 / 3, versusControl: NO_COMPARISON },
    ]);
    expect(await service.report('experiment', { ...query, from: '-6d' })).toMatchObject({
      finishedTo: null,
      arms: [empty],
    });
  });

  it('are compared with nothing if the control is misspelt', async () => {
    expect(await reportOn({ old: [5, 10], new: [6, 10] }, { control: 'olf' })).toMatchObject({
      arms: [
        { value: 'olf', users: 0, rate: null },
        { value: 'new', versusControl: NO_COMPARISON },
        { value: 'old', versusControl: NO_COMPARISON },
      ],
      warnings: ['No entrant has the control\'s value "olf", so nothing is compared; did you mean "old"?'],
    });
  });

  it('leave out a value that no entrant has, and a single one gets a warning', async () => {
    const query = await store({ new: [1, 2] });
    await setTraits(service, [9], { [query.by]: 'control' });

    expect(await service.report('experiment', query)).toMatchObject({
      arms: [{ value: 'new', rate: 0.5, versusControl: null }],
      warnings: [expect.stringContaining('have "new", so nothing is compared')],
    });
  });

  it('are none if no entrant has a value, which gets a warning unless nobody entered', async () => {
    const query = { ...(await store({ a: [1, 2], b: [1, 2] })), by: 'others only' };
    await setTraits(service, [9], { 'others only': 'control' });

    expect(await service.report('experiment', query)).toMatchObject({
      arms: [],
      warnings: [expect.stringContaining('No entrant has a value of "others only"')],
    });
    expect(await service.report('experiment', { ...query, from: 'today' })).not.toHaveProperty('warnings');
  });

  it('are none for a misspelt trait, which is named like a misspelt event', async () => {
    const query = await storeExperiment(service, 'pricing', { a: [1, 2], b: [1, 2] });

    expect(
      await service.report('experiment', { ...query, by: 'prcing', goal: 'pricing gaol' }),
    ).toMatchObject({
      arms: [],
      warnings: [
        'The event "pricing gaol" has no data; did you mean "pricing goal"?',
        'The trait "prcing" has no data; did you mean "pricing"?',
      ],
    });
  });

  it('may be 50, among any number of values', async () => {
    const query = { event: 'opened', goal: 'opened', goalFrom: 1, by: 'town', from: ENTRY_DAY };
    await assign(
      service,
      'town',
      range(1200).map((id) => [id, `town ${id}`]),
    );
    await service.record(range(50, 1100), ENTRY_DAY, 'opened');
    expect(valuesOf(await service.report('experiment', query))).toEqual(
      range(50, 1100).map((id) => `town ${id}`),
    );

    await service.record([7], 'today', 'opened');

    expect(await service.get('/v1/reports/experiment', query)).toMatchObject(
      refusal(400, '"town" gives 51 arms', 'the limit is 50', 'filter'),
    );
    const filter = { trait: 'town', in: ['town 7', 'town 1100'] };
    expect(valuesOf(await service.report('experiment', { ...query, filter }))).toEqual([
      'town 1100',
      'town 7',
    ]);
  });

  it('hold a user who gets a new value at any moment of the report', async () => {
    const tap = await Tap.before(fixture.redis);
    const [slow, other] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    const seen = new Set();

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await other.delete('/v1/traits/race');
      const query = await storeExperiment(other, 'race', { a: [1, 2] });
      let report;
      hasRaced = await tap.interleave({
        nth,
        work: async () => (report = await slow.report('experiment', query)),
        other: () => setTraits(other, [0], { race: 'b' }),
      });
      seen.add(countsOf(report).join(' '));
    }

    expect([...seen].sort()).toEqual(['a,0,1,0 b,1,1,0', 'a,1,2,0']);
  });
});

describe('who counts', () => {
  const QUERY = { event: 'saw', goal: 'buy', by: 'arm', from: '2020-05-01' };
  const ask = (query?) => service.report('experiment', { ...QUERY, ...query });

  beforeAll(async () => {
    const visits = [
      // User 1 has seen it before the test, which does not matter. User 3 bought only before entering.
      [[1], '04-20', 'saw'],
      [[3], '05-01', 'buy'],
      [[1, 2, 7], '05-01', 'saw'],
      [[3, 4], '05-02', 'saw'],
      [[4, 7], '05-02', 'buy'],
      // A second look gives user 2 no more time.
      [[2], '05-05', 'saw'],
      [[1], '05-07', 'buy'],
      [[2], '05-08', 'buy'],
      // Day 6 was yesterday for user 5, and is today for user 6. User 1 does not enter again.
      [[5], '05-13', 'saw'],
      [[1, 6], '05-14', 'saw'],
      [[5, 6], '05-19', 'buy'],
    ];
    for (const [ids, date, event] of visits) await service.record(ids, `2020-${date}`, event);
    const ios = { event: 'saw', at: '2020-05-05', properties: { platform: 'ios' } };
    await service.post('/v1/logins/batch', { userIds: [2, 4], ...ios });
    await setTraits(service, [1, 2, 3], { arm: 'control' });
    await setTraits(service, [4, 5, 6], { arm: '=new' });
    await setTraits(service, [2, 3], { team: 'acme' });
    await setTraits(service, [4, 5], { team: 'bolt' });
    await setTraits(service, [1, 6], { team: 'mixed' });
  });

  it.each([
    [{}, [1, 3, 0], [2, 2, 1]],
    [{ goalTo: 7 }, [2, 3, 0], [1, 1, 2]],
    [{ goalTo: 5 }, [0, 3, 0], [2, 3, 0]],
    [{ goalFrom: 6 }, [1, 3, 0], [1, 2, 1]],
    [{ goalTo: 0 }, [0, 3, 0], [1, 3, 0]],
    [{ to: '2020-05-02' }, [1, 3, 0], [1, 1, 0]],
    [{ to: '2020-12' }, [1, 3, 0], [2, 2, 1]],
    [{ from: '2020-05-03' }, [1, 1, 1], [1, 2, 1]],
    [{ goal: '*', goalFrom: 1, goalTo: 4 }, [1, 3, 0], [1, 3, 0]],
    [{ where: { platform: ['ios'] } }, [1, 1, 0], [0, 1, 0]],
    [{ filter: { not: { trait: 'team', in: ['mixed'] } } }, [0, 2, 0], [2, 2, 0]],
  ])('with %j', async (query, control, other) => {
    expect(countsOf(await ask(query))).toEqual([
      ['control', ...control],
      ['=new', ...other],
    ]);
  });

  it.each([
    {},
    { where: { platform: ['ios'] }, goalFrom: 1, goalTo: 3 },
    { unit: 'team', filter: { not: { event: 'buy', from: '2020-05-02', to: '2020-05-02' } } },
  ])('gives the sizes of the segments that the manual names, with %j', async (query) => {
    const report = await ask(query);
    const { users, converted, pending } = segmentsOf({ ...QUERY, ...query }, report);

    expect(report.arms.length).toBe(2);
    for (const arm of report.arms) {
      const inArm = { trait: 'arm', in: [arm.value] };
      expect(arm).toMatchObject(await sizesOf(service, { users, converted, pending }, inArm, query));
    }
  });

  it('says that a range has finished', async () => {
    expect(await ask({ to: '2020-05-13' })).toMatchObject({ finishedTo: '2020-05-13', partial: false });
    expect(await ask({ to: '2020-05-14' })).toMatchObject({ finishedTo: '2020-05-13', partial: true });
  });

  it('counts an account in the arm of each of its users, and warns of it', async () => {
    const report = await ask({ unit: 'team' });
    const unmixed = await ask({ unit: 'team', filter: { not: { trait: 'team', in: ['mixed'] } } });

    // Acme converts, since user 3 bought on the day on which user 2 entered.
    expect(countsOf(report)).toEqual([
      ['control', 2, 2, 0],
      ['=new', 2, 2, 0],
    ]);
    expect(report.warnings).toEqual([expect.stringContaining('"team" have users in several arms')]);
    expect([countsOf(unmixed), unmixed.warnings]).toEqual([
      [
        ['control', 1, 1, 0],
        ['=new', 1, 1, 0],
      ],
      undefined,
    ]);
  });

  it.each(['saw', '*'])('warns that the goal %s converts everybody on day 0', async (goal) => {
    expect(await ask({ goal })).toMatchObject({
      arms: [{ rate: 1 }, { rate: 1 }],
      warnings: [expect.stringContaining('everybody converts; give goalFrom=1')],
    });
    expect((await ask({ goal, goalFrom: 1 })).warnings).toBeUndefined();
  });

  it('is a table, in which a value stays text and a loss a number', async () => {
    const [{ arms }, table] = [await ask({ control: '=new' }), await ask({ control: '=new', format: 'csv' })];

    expect(table.split('\n')).toEqual([
      'value,users,converted,pending,rate,rateLow,rateHigh,difference,differenceLow,differenceHigh,pValue,significant',
      `'=new,2,2,1,1,${arms[0].interval},,,,,`,
      `control,3,1,0,${1 / 3},${arms[1].interval},${1 / 3 - 1},${arms[1].versusControl.interval},,false`,
      '',
    ]);
  });

  it.each([
    [{ from: undefined }, ['from', 'required']],
    [{ by: undefined }, ['by', 'required']],
    [{ goal: undefined }, ['goal', 'required']],
    [{ goalFrom: 3, goalTo: 2 }, ['goalFrom (3) must not be after goalTo (2)']],
    [{ goalFrom: 7 }, ['goalFrom (7) must not be after goalTo (by default 6)']],
    [{ goalFrom: -1 }, ['goalFrom', 'from 0']],
    [{ goalTo: 367 }, ['goalTo', 'limit of 366']],
    [{ from: '2000-01-01' }, ['limit', '3,660']],
    [{ groups: 3 }, ['groups']],
  ])('refuses %j', async (query, words) => {
    expect(await service.get('/v1/reports/experiment', { ...QUERY, ...query })).toMatchObject(
      refusal(400, ...words),
    );
  });
});
