import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { transpile } from 'typescript';
import * as clientExports from '../../dist/client';
import { runCommand } from '../support/command';
import { examplesOf } from '../support/installed-package';
import { temporaryDirectory } from '../support/redis';
import { TestClock, useRedis } from '../support/service';

const PAGE = 'docs/recipes.md';
const text = readFileSync(join(__dirname, '../..', PAGE), 'utf8');

/** The functions of the page, by name. They get the typed client, which has the methods of `Rollcall`. */
const recipes = {};
const code = examplesOf(PAGE)
  .join('\n')
  .replaceAll(/^(async )?function/gm, 'export $&');
new Function('exports', 'require', transpile(code, { module: 'commonjs', target: 'es2022' }))(
  recipes,
  () => clientExports,
);

const fixture = useRedis();
let service;
let rollcall;

beforeEach(async () => {
  // The command has the real clock.
  service = await fixture.start({}, new TestClock(new Date().toISOString()));
  rollcall = clientExports.createClient({ baseUrl: service.url });
});

describe(`the recipes of ${PAGE}`, () => {
  it('list the users who stopped coming, and erase one', async () => {
    await service.record([1, 2, 3], '-7d');
    await service.record([3], '-6d');
    await service.record([4], '-28d');

    await recipes.forgetUser(rollcall, 1);

    const lapsed = [];
    for await (const userId of recipes.lapsedUsers(rollcall)) lapsed.push(userId);
    expect(lapsed).toEqual([2]);
  });

  it('write a nightly list for a CRM', async () => {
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

  it('compare the arms of a test, without the users whose days have not ended', async () => {
    service.clock.set('2020-05-10T12:00:00Z');
    for (const userId of [1, 2, 3]) await recipes.enrol(rollcall, userId, 'control');
    for (const userId of [4, 5]) await recipes.enrol(rollcall, userId, 'one-page');
    service.clock.set('2020-05-16T12:00:00Z');
    await recipes.enrol(rollcall, 6, 'one-page');
    await service.record([1, 4, 5, 6], 'today', 'purchase');
    service.clock.set('2020-05-20T12:00:00Z');

    expect(await recipes.conversions(rollcall)).toEqual([
      { arm: 'control', users: 3, buyers: 1 },
      { arm: 'one-page', users: 2, buyers: 2 },
    ]);
  });

  it('open a gate to paying users who came on five days', async () => {
    for (const day of ['-29d', '-20d', '-3d', 'today']) await service.record([1, 2, 3], day);
    await service.record([1, 2], '-9d');
    await rollcall.setTraits({ userIds: [1, 3], traits: { plan: 'team' } });

    const answers = await Promise.all([1, 2, 3].map((userId) => recipes.seesInsights(rollcall, userId)));

    expect(answers).toEqual([true, false, false]);
  });

  it('give Grafana gauges and a table', async () => {
    service.clock.set('2020-05-20T12:00:00Z');
    await service.record([1], 'yesterday');
    await service.record([2], '-20d');
    await rollcall.setTraits({ userIds: [1], traits: { plan: 'pro' } });
    const metrics = await service.metrics();
    const [, path] = /^http:\/\/rollcall:3000(.*)$/m.exec(text);

    const table = await (await fetch(service.url + path)).text();

    expect(text.match(/rollcall_\w+\{.*?\}/g).map((series) => metrics[series])).toEqual([1, 2]);
    expect(table).toMatch(/^kind,value,start,end,count,partial\n/);
    expect(table).toContain('\nvalue,pro,2020-05-13,2020-05-19,1,false\n');
  });
});
