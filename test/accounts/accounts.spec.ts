import { bodyOf, pagesOf, refusal } from '../support/api';
import { useRedis } from '../support/service';
import { assign, range, setTraits } from '../support/traits';

const fixture = useRedis();

const [MONDAY, TUESDAY, WEDNESDAY] = ['2020-05-11', '2020-05-12', '2020-05-13'];
const WEEK = { from: MONDAY, to: WEDNESDAY };
const unit = 'workspace';
// In another shard than the rest of its workspace.
const FAR = 2_000_002;

describe.each(['flat', 'sharded'])('accounts in a %s store', (LAYOUT) => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ LAYOUT });
    await service.record([1, 4, 9], MONDAY);
    await service.record([FAR, 5], TUESDAY);
    await service.record([3, 4, 9], WEDNESDAY);
    await service.record([1], MONDAY, 'invite');
    await service.record([3, 5], WEDNESDAY, 'purchase');
    // The visits came first, and user 9 has no workspace.
    await setTraits(service, [5], { workspace: 'zeta', plan: 'free' });
    await setTraits(service, [1, FAR, 3], { workspace: 'acme' });
    await setTraits(service, [4], { workspace: 'bolt' });
    await setTraits(service, [6], { workspace: 'idle' });
    await setTraits(service, [1], { plan: 'pro' });
    await setTraits(service, [3], { plan: 'free', role: 'admin' });
  });
  const post = async (route, json) => bodyOf(await service.post(`/v1/segments/${route}`, json));

  it("counts each account's users, largest first and ties by value", async () => {
    expect(await post('groups', { segment: WEEK, by: unit })).toEqual({
      groups: [
        { value: 'acme', count: 3 },
        { value: 'bolt', count: 1 },
        { value: 'zeta', count: 1 },
      ],
      total: 3,
      none: 1,
      nextCursor: null,
    });
  });

  it.each([
    ['were active on every day, through any of their users', { ...WEEK, match: 'all' }, ['acme']],
    ['were active on two days', { ...WEEK, minDays: 2 }, ['acme', 'bolt']],
    [
      'came first on a day, though a user of another is new too',
      { from: TUESDAY, to: TUESDAY, match: 'first' },
      ['zeta'],
    ],
    [
      'had no active user, also if they never had one',
      { not: { from: WEDNESDAY, to: WEDNESDAY } },
      ['idle', 'zeta'],
    ],
    ['went through a funnel with two users', { funnel: ['invite', 'purchase'], ...WEEK }, ['acme']],
    [
      'meet two conditions with two users',
      { and: [{ trait: 'plan', in: ['pro'] }, { trait: 'role' }] },
      ['acme'],
    ],
    ['have no free user', { not: { trait: 'plan', in: ['free'] } }, ['bolt', 'idle']],
  ])('lists and counts the accounts that %s', async (_, segment, values) => {
    expect(await post('units', { segment, unit })).toEqual({ values, nextCursor: null });
    expect(await post('count', { segment, unit })).toEqual({ count: values.length });
  });

  it('counts a selection in accounts', async () => {
    expect(await service.count({ ...WEEK, unit })).toBe(3);
  });

  it('takes an account for returning when another of its users comes', async () => {
    const { points } = await service.report('lifecycle', { from: TUESDAY, to: WEDNESDAY, unit });

    expect(points).toMatchObject([
      { new: 1, returning: 1, resurrected: 0, dormant: 1 },
      { new: 0, returning: 1, resurrected: 1, dormant: 1 },
    ]);
  });

  it('lets the groups of a breakdown overlap, and counts the total apart', async () => {
    const { points, breakdown } = await service.report('active', {
      from: MONDAY,
      to: MONDAY,
      unit,
      by: 'plan',
    });

    expect(points[0].count).toBe(2);
    expect(breakdown.map(({ kind, value, points }) => [value ?? kind, points[0].count])).toEqual([
      ['free', 1],
      ['pro', 1],
      ['none', 1],
    ]);
  });

  it.each([
    ['groups', { by: 'workspce' }, { groups: [], total: 0, none: 6 }],
    ['units', { unit: 'workspce' }, { values: [] }],
  ])('warns of a misspelt trait in %s, and refuses its file', async (route, fields, empty) => {
    const request = { segment: WEEK, ...fields };
    const advice = 'did you mean "workspace"';

    expect(await post(route, request)).toEqual({
      ...empty,
      nextCursor: null,
      warnings: [expect.stringContaining(advice)],
    });
    expect(await service.post(`/v1/segments/${route}`, { ...request, format: 'csv' })).toMatchObject(
      refusal(400, advice),
    );
  });

  it('warns of a misspelt unit', async () => {
    expect(await service.ask('/v1/active/count', { ...WEEK, unit: 'workspce' })).toMatchObject({
      count: 0,
      warnings: [expect.stringContaining('did you mean "workspace"')],
    });
  });

  it('refuses the cursor of another list, and a unit inside a segment', async () => {
    const { nextCursor: cursor } = await post('groups', { segment: WEEK, by: unit, limit: 1 });

    for (const [route, fields] of [
      ['groups', { by: 'plan' }],
      ['units', { unit }],
      ['users', {}],
    ]) {
      expect(await service.post(`/v1/segments/${route}`, { segment: WEEK, cursor, ...fields })).toMatchObject(
        refusal(400, 'another question'),
      );
    }
    expect(await service.post('/v1/segments/count', { segment: { ...WEEK, unit } })).toMatchObject(
      refusal(400, 'Unknown field "unit"'),
    );
  });
});

describe('a user who moves', () => {
  it('takes their past along, also in an answer that was kept', async () => {
    const service = await fixture.start();
    await service.record([1, 2], MONDAY);
    await assign(service, unit, [
      [1, 'acme'],
      [2, 'bolt'],
    ]);
    const ask = async () => bodyOf(await service.post('/v1/segments/units', { segment: WEEK, unit })).values;
    for (let asked = 0; asked < 3; asked++) expect(await ask()).toEqual(['acme', 'bolt']);

    await setTraits(service, [2], { workspace: 'acme' });

    expect(await ask()).toEqual(['acme']);
  });
});

describe('a file of groups', () => {
  it('keeps values as text', async () => {
    const service = await fixture.start();
    await assign(service, unit, [
      [1, '=1+1'],
      [2, 'Acme, "Inc."'],
      [3, 'Acme, "Inc."'],
    ]);

    const { body, headers } = await service.post('/v1/segments/groups', {
      segment: { trait: unit },
      by: unit,
      format: 'csv',
      limit: 1,
    });

    expect(body).toBe(`value,count\n"Acme, ""Inc.""",2\n'=1+1,1\n`);
    expect(headers.get('content-disposition')).toContain('groups.csv');
  });
});

describe('a search among values', () => {
  it.each([
    ['ΟΔΟΣ', 'ΟΔΟΣΑ'],
    ['STRASSE', 'Hauptstraße'],
    ['cafe\u0301', 'CAFÉ'],
  ])('for %s finds %s', async (search, value) => {
    const service = await fixture.start();
    await assign(service, unit, [
      [1, value],
      [2, 'acme'],
    ]);

    expect((await service.ask(`/v1/traits/${unit}`, { search })).values).toEqual([{ value, count: 1 }]);
  });
});

describe('a trait of thousands of values', () => {
  const ACCOUNTS = 20_000;
  // Their numbers are in another order than their texts.
  const nameOf = (index) => `Team ${(index * 7_919) % ACCOUNTS}`;
  const sorted = range(ACCOUNTS).map(nameOf).sort();
  const groups = [
    { value: 'Team 7919', count: 3 },
    ...sorted.filter((value) => value !== 'Team 7919').map((value) => ({ value, count: 1 })),
  ];
  let service;
  beforeAll(async () => {
    service = await fixture.startShared();
    await assign(service, unit, [
      ...range(ACCOUNTS).map((user) => [user, nameOf(user)]),
      [ACCOUNTS, nameOf(1)],
      [ACCOUNTS + 1, nameOf(1)],
    ]);
    await assign(
      service,
      'revenue',
      range(ACCOUNTS).map((user) => [user, (user * 7_919) % ACCOUNTS]),
    );
    await service.record(range(ACCOUNTS + 2), MONDAY);
  });

  it('is paged through a long tie, and comes whole as a file', async () => {
    const ask = (route, fields) => service.post(`/v1/segments/${route}`, { segment: WEEK, ...fields });
    const [groupPages, unitPages] = [
      await pagesOf((cursor) => ask('groups', { by: unit, limit: 7_000, cursor })),
      await pagesOf((cursor) => ask('units', { unit, limit: 10_000, cursor })),
    ];

    expect(groupPages.flatMap((page) => page.groups)).toEqual(groups);
    expect(groupPages.map(({ total }) => total)).toEqual([ACCOUNTS, ACCOUNTS, ACCOUNTS]);
    expect(unitPages.map(({ values }) => values)).toEqual([sorted.slice(0, 10_000), sorted.slice(10_000)]);
    expect(bodyOf(await ask('units', { unit, format: 'csv' }))).toBe(`value\n${sorted.join('\n')}\n`);
  });

  it('lists a thousand values at a time, and finds the others', async () => {
    const path = `/v1/traits/${unit}`;
    const found = await pagesOf((cursor) => service.get(path, { search: 'M 791', limit: 4, cursor }));

    expect(await service.ask(path)).toEqual({
      name: unit,
      values: groups.slice(0, 1_000),
      nextCursor: expect.any(String),
    });
    expect(found.flatMap(({ values }) => values)).toEqual(
      groups.filter(({ value }) => value.startsWith('Team 791')),
    );
  });

  it('selects users by a number', async () => {
    const segment = { trait: 'revenue', gt: 100, lte: 5_000 };
    const users = range(ACCOUNTS).filter(
      (user) => (user * 7_919) % ACCOUNTS > 100 && (user * 7_919) % ACCOUNTS <= 5_000,
    );

    expect(await service.listSegment(segment)).toEqual(users);
    expect(await service.countSegment(segment)).toBe(4_900);
    expect(await service.countSegment({ ...segment, lte: 5_001 })).toBe(4_901);
    expect(
      bodyOf(await service.post('/v1/segments/contains', { segment, userIds: range(50) })).contains,
    ).toEqual(range(50).map((user) => users.includes(user)));
  });

  it.each([
    [
      undefined,
      [
        ['Team 7919', 3],
        ['Team 0', 1],
        ['other', ACCOUNTS - 2],
      ],
    ],
    [
      unit,
      [
        ['Team 0', 1],
        ['Team 1', 1],
        ['other', ACCOUNTS - 2],
      ],
    ],
  ])('breaks a report down, with the unit %s', async (unit, expected) => {
    const { breakdown } = await service.report('active', {
      from: MONDAY,
      to: MONDAY,
      by: 'workspace',
      groups: 2,
      unit,
    });

    expect(breakdown.map(({ kind, value, points }) => [value ?? kind, points[0].count])).toEqual(expected);
  });
});

describe('a condition on a number', () => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared();
    const seats = ['5', '5.0', '007', '-3', '1e3', '.5', 'many', '0x10', '5 seats', 'Infinity', true];
    await assign(service, 'seats', [...seats.entries()]);
    await setTraits(service, [1], { plan: 'pro' });
  });

  it.each([
    [{ gte: 5 }, [0, 1, 2, 4]],
    [{ gt: 5 }, [2, 4]],
    [{ lt: 5 }, [3, 5]],
    [{ gt: 0, lte: 5 }, [0, 1, 5]],
    [{ gte: 5, lt: 3 }, []],
    [{ gte: 5, in: ['5', '-3', 'many'] }, [0]],
  ])('%j selects %j', async (bounds, users) => {
    expect(await service.listSegment({ trait: 'seats', ...bounds })).toEqual(users);
  });

  it('takes in a value that is set after it was first asked', async () => {
    const segment = { trait: 'seats', gte: 2_000 };
    expect(await service.countSegment(segment)).toBe(0);

    await setTraits(service, [6], { seats: 2_500 });

    expect(await service.countSegment(segment)).toBe(1);
  });

  it('warns of a trait that has no number', async () => {
    expect(bodyOf(await service.post('/v1/segments/count', { segment: { trait: 'plan', gte: 1 } }))).toEqual({
      count: 0,
      warnings: ['The trait "plan" has no value that is a number'],
    });
  });

  it.each(['5', null, 2 ** 53])('refuses the bound %j', async (gte) => {
    expect(await service.post('/v1/segments/count', { segment: { trait: 'seats', gte } })).toMatchObject(
      refusal(400, 'segment.gte must be a number'),
    );
  });
});
