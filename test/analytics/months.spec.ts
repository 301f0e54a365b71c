import { refusal } from '../support/api';
import { useRedis } from '../support/service';
import { save } from '../support/traits';

const fixture = useRedis();

const FEBRUARY = { from: '2020-02', to: '2020-02' };
const DAYS_OF_FEBRUARY = { from: '2020-02-01', to: '2020-02-29' };

let service;
beforeEach(async () => {
  service = await fixture.startShared();
  for (const [index, day] of ['2020-01-31', '2020-02-01', '2020-02-29', '2020-03-01'].entries()) {
    await service.record([index + 1], day);
    await service.record([index + 1], day, 'purchase');
  }
});

it.each([
  [FEBRUARY, { count: 2, ...DAYS_OF_FEBRUARY }],
  [{ to: '2020-2' }, { count: 2, ...DAYS_OF_FEBRUARY }],
  [{ from: '2020-02' }, { count: 3, from: '2020-02-01', to: '2020-05-20' }],
  [
    { from: '2019-12', to: '2019-12' },
    { count: 0, from: '2019-12-01', to: '2019-12-31' },
  ],
  [
    { from: '2020-02-02', to: '2020-05' },
    { count: 2, from: '2020-02-02', to: '2020-05-31' },
  ],
])('reads %j as %j', async (range, reply) => {
  expect(await service.ask('/v1/active/count', range)).toMatchObject(reply);
});

it('takes months in reports, the leaderboard and a profile', async () => {
  const reports = ['active', 'retention', 'lifecycle', 'stickiness', 'leaderboard'];
  for (const [path, query] of [
    ...reports.map((name) => [`/v1/reports/${name}`]),
    ['/v1/reports/funnel', { steps: ['view', 'purchase'] }],
    ['/v1/users/3'],
  ]) {
    expect(await service.ask(path, { ...query, ...FEBRUARY })).toEqual(
      await service.ask(path, { ...query, ...DAYS_OF_FEBRUARY }),
    );
  }
});

it('takes months in segments, funnels and saved segments', async () => {
  await save(service, 'february', { segment: FEBRUARY });
  for (const segment of [FEBRUARY, { funnel: ['view', 'purchase'], ...FEBRUARY }, { saved: 'february' }]) {
    expect(await service.listSegment(segment)).toEqual([2, 3]);
  }
});

it('drops the days of a month', async () => {
  expect((await service.delete('/v1/events/view', FEBRUARY)).status).toBe(204);
  expect(await service.list({ from: '2020-01' })).toEqual([1, 4]);
});

it('refuses a month where one day is meant, and a month that does not exist', async () => {
  const notOneDay = refusal(400, 'day must be a calendar day', 'not the month "2020-02"');
  expect(await service.get('/v1/users/2/days/2020-02')).toMatchObject(notOneDay);
  expect(await service.delete('/v1/users/2/days/2020-02')).toMatchObject(notOneDay);
  expect(await service.post('/v1/logins', { userId: 9, at: '2020-02' })).toMatchObject(
    refusal(400, 'at must be a calendar day'),
  );
  expect(await service.get('/v1/active/count', { from: '2020-13' })).toMatchObject(
    refusal(400, 'from must be', 'or a month such as 2020-05'),
  );
  expect(await service.get('/v1/active/count', { from: '2020-03', to: '2020-02' })).toMatchObject(
    refusal(400, 'from (2020-03-01) must not be after to (2020-02-29)'),
  );
  expect(await service.list(FEBRUARY)).toEqual([2, 3]);
});
