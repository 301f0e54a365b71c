import { setTimeout as sleep } from 'node:timers/promises';
import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { forThisTest } from '../support/faults';
import { Service, useRedis } from '../support/service';
import { Tap } from '../support/tap';

const fixture = useRedis();

const TOO_SLOW = refusal(503, 'limit of 30 seconds', 'fewer days');

it('answers 503 at the deadline, to a running report and to one that never got its turn', async () => {
  const earlier = await fixture.start();
  for (const at of ['-2d', '-1d']) await earlier.record([130_000_000], at, 'far');
  await fixture.stopServices();
  // So many keys that the repair's scan has some twenty steps, each of which is late.
  await fixture.redis.client.eval("for n = 1, 10000 do redis.call('SET', 'other:' .. n, 1) end", 0);
  const tap = await Tap.before(fixture.redis);
  tap.slowDown(/^(scan|getrange) /);
  const service = await forThisTest(Service.open({ REDIS_URL: tap.url, CACHE_MB: '0' }));
  const queue = (running, waiting) => ({
    'rollcall_queries{kind="heavy",state="running"}': running,
    'rollcall_queries{kind="heavy",state="waiting"}': waiting,
  });
  const until = (metrics) => eventually(async () => expect(await service.metrics()).toMatchObject(metrics));

  // A report over all history joins the queue only after the repair. So it waits behind later ones, and
  // its deadline comes before theirs.
  const waiting = service.get('/v1/reports/lifecycle', { event: 'far' });
  await sleep(3_000);
  // Each fetches some hundred slices of the far user's days.
  const running = [1, 2].map(() => service.get('/v1/reports/stickiness', { event: 'far', from: '-6d' }));
  await until(queue(2, 0));
  tap.slowDown(/^getrange /);
  await until(queue(2, 1));

  expect(await waiting).toMatchObject(TOO_SLOW);
  expect(await service.metrics()).toMatchObject(queue(2, 0));
  expect(await Promise.all(running)).toMatchObject([TOO_SLOW, TOO_SLOW]);
  await until({ ...queue(0, 0), 'rollcall_query_duration_seconds_count{kind="heavy"}': 2 });
});
