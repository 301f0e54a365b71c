import { bodyOf } from '../support/api';
import { upload } from '../support/import';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';

const fixture = useRedis();

jest.setTimeout(120_000);

const SETTINGS = { PACK_AFTER_DAYS: '2', KEEP_DAYS: '60' };
const [KEPT, DROPPED] = ['2020-04-01', '2020-03-01'];
const FAR = 1_200_000;

/** The commands that name a key of the event, or the copy of one. */
const STEPS = /:buy\b|rollcall:scratch:\w+-/;

const runRollups = async (service) => bodyOf(await service.post('/v1/rollups/run'));
const buyers = (api, selection) => api.list({ event: 'buy', ...selection });
const importOf = async (api, id) =>
  bodyOf(await upload(api, `user_id,time\n${id},${KEPT}`, { event: 'buy' }));
const erase = async (api, ...userIds) => bodyOf(await api.post('/v1/users/erase', { userIds }));

/**
 * Holds `work` back before each of its steps in turn while `other` runs on a second replica, and
 * checks the outcome. Each round begins with a day that is half packed, and one that is due to be dropped.
 */
async function atEveryStep({ work, other, check }) {
  const tap = await Tap.before(fixture.redis);
  const held = await fixture.start({ ...SETTINGS, REDIS_URL: tap.url });
  const free = await fixture.start(SETTINGS);
  await Promise.all([held.tick(), free.tick()]);
  let step = 1;
  for (let wasHeld = true; wasHeld; step++) {
    await fixture.redis.client.flushdb();
    bodyOf(
      await upload(free, `user_id,time\n1,${KEPT}\n${FAR},${KEPT}\n5,${DROPPED}\n${FAR},${DROPPED}`, {
        event: 'buy',
      }),
    );
    await free.record([2, 3, FAR + 1], KEPT, 'buy');
    await free.record([6], DROPPED, 'buy');

    const holding = tap.hold(STEPS, step);
    const working = work(held);
    const release = await Promise.race([holding, working.then(() => undefined)]);
    tap.disarm();
    await other(free);
    release?.();
    await check(free, await working);
    wasHeld = release !== undefined;
  }
  expect(step).toBeGreaterThan(3);
}

async function expectBuyers(api, kept, earlier) {
  expect(await buyers(api, { to: KEPT })).toEqual(kept);
  expect(await buyers(api, { match: 'ever' })).toEqual([...kept, ...earlier].sort((a, b) => a - b));
}

describe('a run that packs and drops', () => {
  it('leaves every answer right wherever it stops, and another replica finishes it', () =>
    atEveryStep({
      work: runRollups,
      other: async (api) => {
        await expectBuyers(api, [1, 2, 3, FAR, FAR + 1], [5, 6]);
        await runRollups(api);
        expect(await fixture.redis.client.keys('user:*')).toEqual([]);
      },
      check: (api) => expectBuyers(api, [1, 2, 3, FAR, FAR + 1], [5, 6]),
    }));

  it("loses no write, not even another program's that leaves the count as it was", () =>
    atEveryStep({
      work: runRollups,
      other: async (api) => {
        await api.record([7], DROPPED, 'buy');
        await fixture.redis.client.setbit('user:buy:2020-4-1', 4, 1);
        bodyOf(await api.delete(`/v1/users/3/days/${KEPT}`, { event: 'buy' }));
      },
      check: async (api) => {
        expect(await buyers(api, { to: KEPT })).toEqual([1, 2, 4, FAR, FAR + 1]);
        // A key that another program has made joins the history in the next run.
        await runRollups(api);
        await expectBuyers(api, [1, 2, 4, FAR, FAR + 1], [5, 6, 7]);
      },
    }));

  it('brings back nobody who is erased', () =>
    atEveryStep({
      work: runRollups,
      other: (api) => erase(api, 1, 2, 5, 6),
      check: (api) => expectBuyers(api, [3, FAR, FAR + 1], []),
    }));
});

describe('work that a run overtakes', () => {
  const runAndWriteLate = async (api) => {
    await runRollups(api);
    // This key is as long as the one that was packed.
    await api.record([FAR + 1], KEPT, 'buy');
  };

  it.each([
    ['a day', { to: KEPT }, 5],
    ['a history', { match: 'ever' }, 7],
  ])('counts %s whole', (_, selection, count) =>
    atEveryStep({
      work: (api) => api.count({ event: 'buy', ...selection }),
      other: runAndWriteLate,
      check: (_, counted) => expect(counted).toBe(count),
    }),
  );

  it('erases', () =>
    atEveryStep({
      work: (api) => erase(api, 1, 2, 5, 6),
      other: runRollups,
      check: (api) => expectBuyers(api, [3, FAR, FAR + 1], []),
    }));

  it('imports', () =>
    atEveryStep({
      work: async (api) => {
        await runRollups(api);
        await importOf(api, 4);
      },
      other: async (api) => {
        await importOf(api, 8);
        await erase(api, 1);
      },
      check: (api) => expectBuyers(api, [2, 3, 4, 8, FAR, FAR + 1], [5, 6]),
    }));
});
