import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as nest from '@nestjs/common';
import { DateTime } from 'luxon';
import { transpile } from 'typescript';
import * as clientExports from '../../dist/client';
import { runCommand } from '../support/command';
import { examplesOf } from '../support/installed-package';
import { temporaryDirectory } from '../support/redis';
import { TestClock, useRedis } from '../support/service';
import { idsFrom } from '../support/worked-example';

const PAGE = 'docs/recipes.md';
const text = readFileSync(join(__dirname, '../..', PAGE), 'utf8');

/** The functions of the page, by name. They get the typed client, which has the methods of `Rollcall`. */
const recipes = {};
const code = examplesOf(PAGE)
  .join('\n')
  .replaceAll(/^(async )?function/gm, 'export $&');
new Function('exports', 'require', transpile(code, { module: 'commonjs', target: 'es2022' }))(
  recipes,
  (name) => (name === '@nestjs/common' ? nest : clientExports),
);

const fixture = useRedis();
let service;
let rollcall;

beforeEach(async () => {
  // The command has the real clock.
  service = await fixture.start({}, new TestClock(new Date().toISOString()));
  rollcall = clientExports.createClient({ baseUrl: service.url });
});

const tested = [];

/** The tests of the recipe under one heading of the page. */
function describeRecipe(heading, tests) {
  tested.push(heading);
  describe(heading, tests);
}

describeRecipe('A daily check-in with a streak reward', () => {
  const TOKYO = 'Asia/Tokyo';
  const LOS_ANGELES = 'America/Los_Angeles';

  /** Checks in at the same local time on some days, of which `first` is day 1. */
  async function checkInOn(numbers, first = '2024-05-01T08:00', zone = TOKYO) {
    const replies = [];
    for (const number of numbers) {
      service.clock.set(
        DateTime.fromISO(first, { zone })
          .plus({ days: number - 1 })
          .toISO(),
      );
      replies.push(await recipes.checkIn(rollcall, 1, zone));
    }
    return replies;
  }
  const makeUp = () => recipes.checkIn(rollcall, 1, TOKYO, 'yesterday');
  const pointsOf = (replies) => replies.map(({ points }) => points);

  // The store is in UTC. The clocks of Los Angeles changed on 10 March and 3 November 2024.
  it.each([
    [TOKYO, '2024-05-01T08:00'],
    [LOS_ANGELES, '2024-05-01T20:00'],
    [LOS_ANGELES, '2024-03-07T00:30'],
    [LOS_ANGELES, '2024-03-07T16:30'],
    [LOS_ANGELES, '2024-10-31T16:30'],
    [LOS_ANGELES, '2024-10-31T23:30'],
  ])('pays the seventh day in %s, from %s on', async (zone, first) => {
    const replies = await checkInOn(idsFrom(1, 8), first, zone);

    expect(replies[0].day).toBe(first.slice(0, 10));
    expect(replies.map(({ streak }) => streak)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expect(pointsOf(replies)).toEqual([10, 10, 10, 10, 10, 10, 100, 10]);
  });

  it('pays a day of 25 hours once', async () => {
    const [early] = await checkInOn([1], '2024-11-03T00:10', LOS_ANGELES);
    const [late] = await checkInOn([1], '2024-11-03T23:50', LOS_ANGELES);

    expect(pointsOf([early, late])).toEqual([10, 0]);
  });

  it('pays the seventh day that a make-up day skips, once', async () => {
    expect((await checkInOn([1, 2, 3, 4, 5, 6, 8])).at(-1)).toMatchObject({ streak: 1, points: 10 });

    expect(await makeUp()).toEqual({ day: '2024-05-07', streak: 8, points: 100 });

    expect(await makeUp()).toMatchObject({ streak: 8, points: 0 });
    expect(pointsOf(await checkInOn(idsFrom(8, 7)))).toEqual([0, 10, 10, 10, 10, 10, 100]);
  });

  it('does not pay again for a seventh day before the missed one', async () => {
    await checkInOn([1, 2, 3, 4, 5, 6, 7, 9]);

    expect(await makeUp()).toMatchObject({ streak: 9, points: 10 });
  });

  it('pays once when check-ins and make-up days arrive together', async () => {
    await checkInOn([1, 2, 3, 4, 5]);
    service.clock.set('2024-05-07T08:00+09:00');
    const checkIn = () => recipes.checkIn(rollcall, 1, TOKYO);

    const replies = await Promise.all([checkIn(), makeUp(), checkIn(), makeUp()]);

    expect(pointsOf(replies).reduce((sum, points) => sum + points)).toBe(110);
  });

  it('pays every seventh day of a long streak, and starts again after a gap', async () => {
    const replies = await checkInOn([...idsFrom(1, 36), ...idsFrom(38, 7)]);

    const bonuses = replies.filter(({ points }) => points === 100);
    expect(bonuses.map(({ streak }) => streak)).toEqual([7, 14, 21, 28, 35, 7]);
  });
});

describeRecipe('A leaderboard of streaks, with weekends off', () => {
  it('keeps a streak over a weekend and a freeze', async () => {
    const zone = 'Asia/Tokyo';
    // From Thursday to Tuesday.
    for (const [date, userIds] of [
      ['09', [1, 2, 3]],
      ['10', [1, 2, 3]],
      ['13', [1]],
      ['14', [1, 2, 3]],
    ]) {
      service.clock.set(`2024-05-${date}T08:00+09:00`);
      for (const userId of userIds) await recipes.checkIn(rollcall, userId, zone);
      if (date === '13') expect(await recipes.spendFreeze(rollcall, 3, zone)).toBe(true);
    }

    expect(await recipes.longestStreaks(rollcall, 2, zone)).toEqual({
      leaders: [
        { userId: 1, score: 4, rank: 1 },
        { userId: 3, score: 3, rank: 2 },
        { userId: 2, score: 1, rank: 3 },
      ],
      own: { score: 1, rank: 3 },
    });
  });
});

describeRecipe('Write to the users who stopped coming', () => {
  it('lists those of the three weeks before last week', async () => {
    await service.record([1, 2, 3], '-7d');
    await service.record([3], '-6d');
    await service.record([4], '-28d');

    const lapsed = [];
    for await (const userId of recipes.lapsedUsers(rollcall)) lapsed.push(userId);
    expect(lapsed).toEqual([1, 2]);
  });
});

describeRecipe('A nightly list for a CRM', () => {
  it('writes the saved segment to a file', async () => {
    await service.record([1, 2, 3], '-10d');
    await service.record([3], '-1d');
    await rollcall.setTraits({ userIds: [2, 3, 4], traits: { plan: 'pro' } });
    await recipes.defineWinBack(rollcall);
    const [, command] = /&& rollcall (.*?) &&/.exec(text);
    const args = [...command.matchAll(/'(.*?)'|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const cwd = temporaryDirectory();

    expect(await runCommand(args, { REDIS_URL: fixture.redis.url }, { cwd })).toMatchObject({ code: 0 });

    expect(readFileSync(join(cwd, 'win-back.csv'), 'utf8')).toBe('user_id\n2\n');
    rmSync(cwd, { recursive: true });
  });
});

describeRecipe('Erase a user who deletes their account', () => {
  it('leaves the others', async () => {
    await service.record([1, 2]);

    await recipes.forgetUser(rollcall, 1);

    expect(await service.list({ match: 'ever' })).toEqual([2]);
  });
});

describeRecipe('Join a visitor to their account at signup', () => {
  it('makes one user of the two, and takes nothing from a user whom the cookie names', async () => {
    const strings = await fixture.start({ USER_IDS: 'string', KEY_PREFIX: 'strings:' });
    const client = clientExports.createClient({ baseUrl: strings.url });
    for (const visitorId of ['a1', 'b2']) await recipes.land(client, visitorId);
    strings.clock.set('2020-05-21T12:00:00Z');

    await recipes.signUp(client, 'a1', 'mara');
    await recipes.signUp(client, 'mara', 'noor');

    const { steps } = await client.reportFunnel({ steps: ['landing', 'signup'] });
    expect(steps.map(({ count }) => count)).toEqual([2, 1]);
    const landed = await strings.listSegment({ event: 'landing', match: 'ever' });
    expect(landed.sort()).toEqual(['mara', 'visitor:b2']);
  });
});

describeRecipe('Signups by the plan that they began on', () => {
  it('counts a user who has upgraded under the plan of their signup', async () => {
    service.clock.set('2020-05-10T12:00:00Z');
    await recipes.noteSignup(rollcall, 1, 'free');
    await recipes.noteSignup(rollcall, 2, 'free');
    await recipes.noteSignup(rollcall, 3, 'pro');
    service.clock.set('2020-05-20T12:00:00Z');
    await rollcall.recordBatch({
      userIds: [1, 3],
      event: 'activate',
      at: '2020-05-11',
      properties: { plan: 'pro' },
    });
    await rollcall.setTraits({ userIds: [1, 3], traits: { plan: 'pro' } });

    expect(await recipes.activationByPlan(rollcall)).toEqual([
      { plan: 'free', users: 2, activated: 1 },
      { plan: 'pro', users: 1, activated: 1 },
    ]);
  });
});

describeRecipe('An A/B test', () => {
  it("counts all entrants of a test of two months, and is final once the last one's week has ended", async () => {
    for (const [index, day] of ['03-01', '03-20', '04-10', '04-30'].entries()) {
      service.clock.set(`2020-${day}T12:00:00Z`);
      await recipes.enrol(rollcall, index, 'control');
      await recipes.enrol(rollcall, 10 + index, 'one-page');
      await service.record([0, 10 + index], 'today', 'purchase');
    }
    service.clock.set('2020-05-06T12:00:00Z');
    expect(await recipes.checkoutResult(rollcall)).toMatchObject({
      arms: [
        { users: 3, pending: 1 },
        { users: 3, pending: 1 },
      ],
      isFinal: false,
    });

    service.clock.set('2020-05-07T12:00:00Z');

    expect(await recipes.checkoutResult(rollcall)).toMatchObject({
      arms: [
        { value: 'control', users: 4, converted: 1, pending: 0 },
        {
          value: 'one-page',
          users: 4,
          converted: 4,
          versusControl: { difference: 0.75, significant: false },
        },
      ],
      isFinal: true,
    });
  });
});

describeRecipe('A feature gate', () => {
  it('opens to paying users who came on five days', async () => {
    for (const day of ['-29d', '-20d', '-3d', 'today']) await service.record([1, 2, 3], day);
    await service.record([1, 2], '-9d');
    await rollcall.setTraits({ userIds: [1, 3], traits: { plan: 'team' } });

    const answers = await Promise.all([1, 2, 3].map((userId) => recipes.seesInsights(rollcall, userId)));

    expect(answers).toEqual([true, false, false]);
  });
});

const setWorkspace = (userIds, workspace) => rollcall.setTraits({ userIds, traits: { workspace } });

describeRecipe('A monthly bill by active users', () => {
  const APRIL = {
    lines: [
      { workspace: 'acme', users: 3 },
      { workspace: 'globex', users: 1 },
    ],
    unbilledUsers: 1,
  };

  beforeEach(async () => {
    service.clock.set('2020-05-02T12:00:00Z');
    await service.record([5, 7], '2020-03-31');
    await service.record([1, 2], '2020-04-01');
    await service.record([1, 3, 4, 9], '2020-04-30', 'purchase');
    await service.record([6, 7], '2020-05-01');
    await setWorkspace([1, 2, 3], 'acme');
    await setWorkspace([4, 5, 6], 'globex');
    await setWorkspace([7], 'initech');
  });

  it("counts each workspace's users of the month once, and those who have none apart", async () => {
    expect(await recipes.billOf(rollcall, new Map(), '2020-04')).toEqual(APRIL);
  });

  it('keeps the bill that it made, though a move, a leaver and an erasure change the month', async () => {
    const bills = new Map();
    await recipes.billOf(rollcall, bills, '2020-04');

    await setWorkspace([1], 'globex');
    await setWorkspace([2], null);
    await recipes.forgetUser(rollcall, 3);

    expect(await recipes.billOf(rollcall, bills, '2020-04')).toEqual(APRIL);
    expect(await recipes.billOf(rollcall, new Map(), '2020-04')).toEqual({
      lines: [{ workspace: 'globex', users: 2 }],
      unbilledUsers: 2,
    });
  });

  it.each(['2020-05', '2020-06'])('stores no bill for %s, which has not ended', async (month) => {
    const bills = new Map();

    await expect(recipes.billOf(rollcall, bills, month)).rejects.toThrow('has not ended');
    expect(bills.size).toBe(0);
  });

  it('stores no bill when the trait is gone', async () => {
    const bills = new Map();
    await rollcall.deleteTrait({ name: 'workspace' });

    await expect(recipes.billOf(rollcall, bills, '2020-04')).rejects.toThrow('"workspace" has no data');
    expect(bills.size).toBe(0);
  });
});

describeRecipe("A tenant's own usage page", () => {
  const [ACME, GLOBEX] = [idsFrom(1, 3), idsFrom(101, 60)];
  const pageOf = (workspace, query = {}) => recipes.usagePage(rollcall, { workspace }, query);
  const lastCounts = ({ points }) => points.slice(-2).map(({ count }) => count);

  beforeEach(async () => {
    service.clock.set('2020-05-20T12:00:00Z');
    await service.record([1, 2, 9, ...GLOBEX], 'yesterday');
    await service.record([1, 9, ...GLOBEX], 'today');
    await setWorkspace(ACME, 'acme');
    await setWorkspace(GLOBEX, 'globex');
  });

  it("shows the workspace's active users, page by page", async () => {
    const [acme, globex] = [await pageOf('acme'), await pageOf('globex')];
    const rest = await pageOf('globex', { cursor: globex.nextCursor });

    expect([lastCounts(acme), acme.userIds]).toEqual([
      [2, 1],
      [1, 2],
    ]);
    expect(lastCounts(await pageOf('acme', { period: 'month' }))).toEqual([0, 2]);
    expect([...globex.userIds, ...rest.userIds]).toEqual(GLOBEX);
  });

  it.each([
    { workspace: 'globex' },
    { in: ['globex'] },
    { filter: { trait: 'workspace' } },
    { segment: { match: 'ever' } },
    { by: 'workspace' },
    { unit: 'workspace' },
    { format: 'csv' },
    { period: 'day&by=workspace' },
    { cursor: { segment: { match: 'ever' } } },
  ])('is the same page when the caller sends %j', async (query) => {
    expect(await pageOf('acme', query)).toEqual(await pageOf('acme'));
  });

  it.each([undefined, null, ''])('refuses a session whose workspace is %j', async (workspace) => {
    await expect(pageOf(workspace, { workspace: 'globex' })).rejects.toMatchObject({ status: 403 });
  });

  it.each(['acme,globex', 'acme","globex', 'ACME'])('shows nobody to a workspace named %s', async (name) => {
    const page = await pageOf(name);

    expect([lastCounts(page), page.userIds]).toEqual([[0, 0], []]);
  });

  it("keeps back the warning that suggests another tenant's name", async () => {
    const { warnings } = await rollcall.countSegment({ segment: { trait: 'workspace', in: ['globex2'] } });
    expect(warnings).toEqual([expect.stringContaining('did you mean "globex"')]);

    expect(JSON.stringify(await pageOf('globex2'))).not.toContain('globex');
  });

  it("refuses another tenant's cursor, and stays in the workspace with an altered one", async () => {
    const { nextCursor } = await pageOf('globex');
    const [day, , question] = Buffer.from(nextCursor, 'base64url').toString().split('.');
    const fromTheStart = Buffer.from(`${day}.0.${question}`).toString('base64url');

    await expect(pageOf('acme', { cursor: nextCursor })).rejects.toMatchObject({
      status: 400,
      message: expect.not.stringContaining('globex'),
    });
    expect((await pageOf('globex', { cursor: fromTheStart })).userIds).toEqual(GLOBEX.slice(0, 50));
  });

  it('shows the past of a user who moves in, and no longer shows it to the tenant they left', async () => {
    await setWorkspace([101], 'acme');

    const [acme, globex] = [await pageOf('acme'), await pageOf('globex')];

    expect([lastCounts(acme), acme.userIds]).toEqual([
      [3, 2],
      [1, 2, 101],
    ]);
    expect([lastCounts(globex), globex.userIds[0]]).toEqual([[59, 59], 102]);
  });
});

describeRecipe('Active users in Grafana', () => {
  it('gives gauges and a table', async () => {
    service.clock.set('2020-05-20T12:00:00Z');
    await rollcall.recordLogin({ userId: 1, at: 'yesterday', properties: { platform: 'ios' } });
    await service.record([2], '-20d');
    const metrics = await service.metrics();
    const [, path] = /^http:\/\/rollcall:3000(.*)$/m.exec(text);

    const table = await (await fetch(service.url + path)).text();

    expect(text.match(/rollcall_\w+\{.*?\}/g).map((series) => metrics[series])).toEqual([1, 2]);
    expect(table).toMatch(/^kind,value,start,end,count,partial\n/);
    expect(table).toContain('\nvalue,ios,2020-05-13,2020-05-19,1,false\n');
  });
});

it(`has tests for each recipe of ${PAGE}`, () => {
  expect(tested).toEqual(text.match(/(?<=^## ).*/gm));
});
