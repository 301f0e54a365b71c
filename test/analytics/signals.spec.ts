import { bodyOf, refusal } from '../support/api';
import { near, segmentsOf, sizesOf } from '../support/experiments';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { range, setTraits } from '../support/traits';

const fixture = useRedis();

let service;
const ask = (query?) => service.report('signals', { event: 'signup', ...query });
const eventsOf = ({ signals }) => signals.map(({ event }) => event);
const countsOf = ({ signals }, name) => {
  const { with: did, without } = signals.find(({ event }) => event === name);
  return [did.converted, did.users, without.converted, without.users];
};

// Users 0 to 149 sign up, half on 1 May and half on 2 May. Of those who invite, 56 of 70 stay, and of the others 48 of 80.
beforeAll(async () => {
  service = await fixture.startShared();
  const onDay = async (ids, day, event) => {
    for (const half of [0, 1]) {
      const own = ids.filter((id) => id % 2 === half);
      if (own.length > 0) await service.record(own, `-${19 - half - day}d`, event);
    }
  };
  await onDay(range(150), 0, 'signup');
  await onDay(range(150), 1, 'tour');
  await onDay(range(70), 2, 'invite');
  await onDay(range(20, 70), 3, 'invite');
  await onDay([0, 1, 2], 0, '-export');
  await onDay(range(10, 140), 0, 'view');
  await onDay(range(10, 140), -1, 'landing');
  await onDay(range(56), 7, 'view');
  await onDay(range(48, 70), 13, 'view');
  await onDay(range(10, 130), 6, 'view');
  await onDay(range(10, 130), 14, 'view');
  // Users 200 and 202 are no first-timers, and user 201 has not finished.
  await service.record([200], '2020-03-01', 'signup');
  await service.record([202], '2020-03-01', 'signup');
  await service.record([202], 'today', 'signup');
  for (const event of ['signup', 'invite']) {
    await service.record([200], '2020-05-01', event);
    await service.record([201], '2020-05-07', event);
  }
  const ios = { event: 'signup', at: '2020-05-01', properties: { platform: 'ios' } };
  bodyOf(await service.post('/v1/logins/batch', { userIds: [0, 60, 70, 148], ...ios }));
  await setTraits(service, [0, 149], { team: 'acme' });
  await setTraits(service, [60, 70], { team: 'bolt' });
  await setTraits(service, [148], { team: 'core' });
});

it('compares the first-timers who did an event early with those who did not', async () => {
  const { signals, ...head } = await ask();

  expect(head).toEqual({
    from: '2020-04-07',
    to: '2020-05-20',
    finishedTo: '2020-05-06',
    earlyDays: 3,
    goalFrom: 7,
    goalTo: 13,
    partial: true,
    users: 150,
    converted: 104,
    pending: 1,
  });
  expect(signals[0]).toEqual({
    event: 'invite',
    with: { users: 70, converted: 56, rate: 0.8 },
    without: { users: 80, converted: 48, rate: 0.6 },
    difference: near(0.2),
    interval: near([0.0524, 0.3339]),
  });
});

it('puts the surest first and not the largest, and leaves out what all or none did early', async () => {
  const report = await ask();

  expect(eventsOf(report)).toEqual(['invite', '-export', 'view']);
  expect(report.signals[1].difference).toBeGreaterThan(report.signals[0].difference);
  expect(countsOf(report, 'view')).toEqual([0, 10, 104, 140]);
});

it.each([
  [{ earlyDays: 4 }, [76, 90, 28, 60]],
  [{ goalFrom: 6 }, [56, 70, 58, 80]],
  [{ goalFrom: 8 }, [0, 70, 48, 80]],
  [{ goalTo: 12 }, [56, 71, 0, 80]],
  [{ goalTo: 14 }, [56, 70, 58, 80]],
  [{ goal: 'invite', goalFrom: 3 }, [0, 70, 20, 80]],
  [{ goal: '*', goalFrom: 3 }, [56, 70, 58, 80]],
  [{ from: '2020-05-02' }, [28, 35, 24, 40]],
  [{ to: '2020-05-01' }, [28, 35, 24, 40]],
  [{ from: '2020-03', to: '2020-12' }, [56, 70, 48, 82]],
  [{ where: { platform: ['ios'] } }, [1, 2, 1, 2]],
  [{ filter: { trait: 'team' } }, [1, 2, 1, 3]],
  [{ unit: 'team' }, [2, 2, 0, 1]],
])('counts those with and without an invitation for %j', async (query, counts) => {
  expect(countsOf(await ask(query), 'invite')).toEqual(counts);
});

it.each([{}, { where: { platform: ['ios'] }, earlyDays: 4 }, { unit: 'team', filter: { trait: 'team' } }])(
  'gives the sizes of the segments that the manual names, with %j',
  async (query) => {
    const report = await ask(query);
    const { users, converted, pending } = segmentsOf({ event: 'signup', match: 'first', ...query }, report);

    expect(report).toMatchObject(await sizesOf(service, { users, converted, pending }, undefined, query));
    expect(report.signals.length).toBeGreaterThan(1);
    for (const signal of report.signals) {
      const early = { after: users, did: signal.event, days: [0, report.earlyDays - 1] };
      expect(signal).toMatchObject({
        with: await sizesOf(service, { users, converted }, early, query),
        without: await sizesOf(service, { users, converted }, { not: early }, query),
      });
    }
  },
);

it("compares an event of another program's as soon as its day is written", async () => {
  const own = await fixture.start({ ADOPT_EVENTS: 'play' });
  await own.record([1, 2, 3], '2020-05-01');

  await fixture.redis.client.setbit('user:play:2020-5-2', 1, 1);

  expect(countsOf(await own.report('signals'), 'play')).toEqual([0, 1, 0, 2]);
});

it('gives counts that fit together when a late visit arrives at any moment of the report', async () => {
  const tap = await Tap.before(fixture.redis);
  const [slow, other] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
  const seen = new Set();

  for (let nth = 1, hasRaced = true; hasRaced; nth++) {
    const [event, goal] = [`entry ${nth}`, `goal ${nth}`];
    await other.record([1, 2], '2020-05-01', event);
    await other.record([1], '2020-05-01', 'invite');
    // After this the totals are kept, while the signal is still to be counted.
    await slow.report('signals', { event, goal, events: 'tour' });
    let report;
    hasRaced = await tap.interleave({
      nth,
      work: async () => (report = await slow.report('signals', { event, goal, events: 'invite' })),
      other: () => other.record([1], '2020-05-08', goal),
    });
    seen.add(`${report.converted}: ${countsOf(report, 'invite')}`);
  }

  expect([...seen].sort()).toEqual(['0: 0,1,0,1', '1: 1,1,0,1']);
});

it('takes every event as a signal for the first-timers of any', async () => {
  expect(eventsOf(await ask({ event: '*' }))).toContain('landing');
});

it('has no signals while everybody is pending', async () => {
  expect(await ask({ from: '2020-05-07' })).toMatchObject({
    finishedTo: null,
    users: 0,
    pending: 1,
    signals: [],
  });
});

it('compares only the events that are named, and says which cannot be', async () => {
  const report = await ask({ events: ['view', 'invte', 'signup', 'view'] });

  expect(eventsOf(report)).toEqual(['view']);
  expect(report.warnings).toEqual([
    'The event "signup" is the entry, and so no signal',
    'The event "invte" has no data; did you mean "invite"?',
  ]);
});

it('is a table, in which an event stays text', async () => {
  const [{ interval, difference }] = (await ask({ events: '-export' })).signals;

  expect((await ask({ events: '-export', format: 'csv' })).split('\n')).toEqual([
    'event,withUsers,withConverted,withRate,withoutUsers,withoutConverted,withoutRate,difference,differenceLow,differenceHigh',
    `'-export,3,3,1,147,101,${101 / 147},${difference},${interval}`,
    '',
  ]);
});

it.each([
  [{ earlyDays: 8 }, ['goalFrom (7) must be at least earlyDays (8)']],
  [{ goalFrom: 2 }, ['goalFrom (2) must be at least earlyDays (3)']],
  [{ goalFrom: 14 }, ['goalFrom (14) must not be after goalTo (by default 13)']],
  [{ goalTo: 5 }, ['goalFrom (by default 7) must not be after goalTo (5)']],
  [{ earlyDays: 0 }, ['earlyDays', 'from 1']],
  [{ events: '*' }, ['events must be']],
  [{ by: 'team' }, ['by']],
])('refuses %j', async (query, words) => {
  expect(await service.get('/v1/reports/signals', query)).toMatchObject(refusal(400, ...words));
});

it('refuses too many days of too many events, with advice that can be followed', async () => {
  const own = await fixture.start();
  const events = range(11).map((number) => `event ${number}`);
  for (const event of events) await own.record([1], '2020-05-01', event);
  await own.record([1, 2], '2020-05-01');
  const query = { from: '-1011d' };

  expect(await own.get('/v1/reports/signals', query)).toMatchObject(
    refusal(400, '1,000 days for each of 11 events', 'the limit is 10,000', 'name up to 10 in events'),
  );
  expect((await own.report('signals', { ...query, events: events.slice(1) })).signals).toHaveLength(10);
});

it('begins by default at the first kept day, and knows who came before it', async () => {
  const own = await fixture.start({ KEEP_DAYS: '31' });
  await own.record([1], '-40d');
  await own.record([1, 2, 3], '-31d');
  await own.record([1, 2], '-30d', 'invite');
  bodyOf(await own.post('/v1/rollups/run'));

  const report = await own.report('signals');

  expect([report.from, countsOf(report, 'invite')]).toEqual(['2020-04-19', [0, 1, 0, 1]]);
  expect(await own.get('/v1/reports/signals', { from: '-40d' })).toMatchObject(refusal(400, '2020-04-19'));
});
