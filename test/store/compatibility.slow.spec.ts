import { expectAddedAnswers, FORMAT_2_KINDS, modelWithAdditions, SAVING_MEMORY } from '../dumps/additions';
import { dumpPath, loadDump, readKeys } from '../dumps/dump.file';
import {
  expectedOfFormat3,
  expectFormat3Answers,
  expectTimes,
  NOTING_TIMES,
  ON_PHONES,
  PINS,
  REOPENED_AT,
  visitorOf,
  writerTo,
} from '../dumps/format-3';
import { ERASED, expectAnswers, KINDS, MADE_AT, modelOfHistory } from '../dumps/history';
import { bodyOf } from '../support/api';
import { TestClock, useRedis } from '../support/service';
import { save, setTraits } from '../support/traits';

const fixture = useRedis();

const OPENED_AT = '2020-05-20T18:00:00.000Z';

describe.each(KINDS)('the dump $name of format 1', ({ name, settings, users, newcomer }) => {
  const start = () => fixture.start(settings, new TestClock(OPENED_AT));
  const summaries = () => readKeys(fixture.redis.client, '*rollcall:summary:*');

  beforeEach(() => loadDump(fixture.redis.client, dumpPath(1, name)));

  it('opens with the same answers', async () => {
    await expectAnswers(await start(), modelOfHistory(users), users);
  });

  it('has rollups and summaries that are still right', async () => {
    const stored = await summaries();
    expect(stored.length).toBeGreaterThanOrEqual(2);
    const service = await start();
    await service.tick();
    expect(await summaries()).toEqual(stored);
    // Every start builds flat rollups anew, since another program may have written to their days.
    const kept = { precomputed: true, computedAt: settings.LAYOUT === 'sharded' ? MADE_AT : OPENED_AT };
    expect(await service.ask('/v1/rollups/week_logined')).toMatchObject({ ...kept, count: 2 });
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ ...kept, count: 7 });
  });

  it('takes late logins, new users, a returning erased one, an erasure and the next midnight', async () => {
    const [service, model, everyone] = [await start(), modelOfHistory(users), [...users, newcomer]];
    for (const visit of [
      [[users[7]], '2020-03-02'],
      [[newcomer, users[ERASED]], '2020-05-19'],
      [[newcomer, users[0]], '2020-05-20', 'signup'],
    ]) {
      await service.record(...visit);
      model.record(...visit);
    }
    await expectAnswers(service, model, everyone);

    bodyOf(await service.post('/v1/users/erase', { userIds: [users[1]] }));
    model.remove(({ id }) => id === users[1]);
    await expectAnswers(service, model, everyone);

    model.today = '2020-05-21';
    service.clock.set('2020-05-21T12:00:00Z');
    await service.tick();
    await expectAnswers(service, model, everyone);
  });
});

describe.each(FORMAT_2_KINDS)('the dump $name of format 2', ({ name, settings, users, newcomer }) => {
  const start = (more = {}) => fixture.start({ ...settings, ...more }, new TestClock(OPENED_AT));

  beforeEach(() => loadDump(fixture.redis.client, dumpPath(2, name)));

  it('opens with the same answers, without the settings that packed and dropped its days', async () => {
    await expectAddedAnswers(await start(), modelWithAdditions(users), users);
  });

  it('takes logins on packed and dropped days, a new value of a trait, an erasure and a run', async () => {
    const [service, model] = [await start(SAVING_MEMORY), modelWithAdditions(users)];
    for (const day of ['2020-03-02', '2020-04-10']) {
      await service.record([newcomer, users[7]], day, 'app:buy');
      model.record([newcomer, users[7]], day, 'app:buy');
    }
    // A fourth value needs a third digit.
    await setTraits(service, [newcomer], { plan: 'trial' });
    model.setTraits([newcomer], { plan: 'trial' });
    bodyOf(await service.post('/v1/users/erase', { userIds: [users[1]] }));
    model.erase([users[1]]);
    await expectAddedAnswers(service, model, [...users, newcomer]);

    bodyOf(await service.post('/v1/rollups/run'));
    await expectAddedAnswers(service, model, [...users, newcomer]);
  });
});

describe.each(FORMAT_2_KINDS)('the dump $name of format 3', ({ name, settings, users, newcomer }) => {
  const start = (more = {}) =>
    fixture.start({ ...settings, ...NOTING_TIMES, ...more }, new TestClock(REOPENED_AT));

  beforeEach(() => loadDump(fixture.redis.client, dumpPath(3, name)));

  it('opens with the same answers, pins and versions, and goes on from those', async () => {
    const key = `${settings.KEY_PREFIX ?? ''}rollcall:saved-segments`;
    const { version } = JSON.parse(await fixture.redis.client.hget(key, 'on phones'));
    const [service, expected] = [await start(), await expectedOfFormat3(users)];

    await expectFormat3Answers(service, expected, users);
    await expectTimes(service, expected);

    const saveAgain = () => save(service, 'on phones', { segment: ON_PHONES, ifVersion: version });
    expect([(await saveAgain()).status, (await saveAgain()).status]).toEqual([200, 412]);
    const pin = { name: 'Retention', query: 'view=retention' };
    bodyOf(await service.post('/v1/pins', pin));
    expect(await service.ask('/v1/pins')).toEqual({ pins: [...PINS, { id: '4', ...pin }] });
  });

  it('takes properties on any day, times, values, a merge, an erasure and a run', async () => {
    const [service, expected] = [await start(SAVING_MEMORY), await expectedOfFormat3(users)];
    for (const writer of [writerTo(service), expected]) {
      for (const at of ['2020-03-15', '2020-04-10', '2020-05-20T11:58:00Z', '2020-05-20T12:01:00Z']) {
        await writer.visit([newcomer], at, 'view', { platform: 'web' });
      }
      await writer.visit([visitorOf(users)], '2020-04-12', 'view', { platform: 'tv' });
      // One value is in the list, one in the dictionary, and one is new.
      await writer.assign('org', [
        [users[0], 5],
        [users[6], 1_002],
        [newcomer, 1_003],
      ]);
      await writer.merge(users[7], users[5]);
      await writer.erase(users[1]);
    }
    await expectFormat3Answers(service, expected, [...users, newcomer]);
    await expectTimes(service, expected);

    bodyOf(await service.post('/v1/rollups/run'));
    await expectFormat3Answers(service, expected, [...users, newcomer]);
    await expectTimes(service, expected);
  });
});
