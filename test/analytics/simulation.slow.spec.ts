import { createHash } from 'node:crypto';
import { useRedis } from '../support/service';
import { range, setTraits } from '../support/traits';

const fixture = useRedis();

// Each day is a test of its own: all users enter on it, and convert on it or not at all.
const TESTS = 2000;
const USERS = range(1000);
const DAYS = range(TESTS, 1).map((back) => `-${back}d`);
const RATE = 0.2;
const BETTER_RATE = 0.3;

let service;

/** The users who do an event on a day, each with their own chance. A hash gives the same ones in every run. */
function drawn(event, day, rateOf) {
  const noise = createHash('shake128', { outputLength: 4 * USERS.length })
    .update(`${event} ${day}`)
    .digest();
  return USERS.filter((id) => noise.readUInt32BE(4 * id) / 2 ** 32 < rateOf(id));
}

beforeAll(async () => {
  service = await fixture.startShared({ LOG_LEVEL: 'error' });
  for (const arms of [2, 5]) {
    for (const arm of range(arms)) {
      const holders = USERS.filter((id) => id % arms === arm);
      await setTraits(service, holders, { [`${arms} arms`]: arm });
    }
  }
  const rates = { enter: () => 1, same: () => RATE, better: (id) => (id % 2 ? BETTER_RATE : RATE) };
  for (const day of DAYS) {
    await Promise.all(
      Object.entries(rates).map(([event, rateOf]) => service.record(drawn(event, day, rateOf), day, event)),
    );
  }
}, 180_000);

async function simulate(by, goal) {
  const reports = [];
  for (const day of DAYS)
    reports.push(
      await service.report('experiment', { event: 'enter', from: day, to: day, goalTo: 0, by, goal }),
    );
  return reports.map(({ arms }) => arms);
}

const shareOf = (items, isCounted) => items.filter(isCounted).length / items.length;
const holds = ([low, high], truth) => low <= truth && truth <= high;
const hasWinner = (arms) => arms.some(({ versusControl }) => versusControl?.significant);

/** Three standard errors of a share of 5% or 95% among so many tests are 1.5 points. */
function expectAbout(share, claimed) {
  expect(share).toBeGreaterThan(claimed - 0.015);
  expect(share).toBeLessThan(claimed + 0.015);
}

it('finds a difference between two equal arms in one test of twenty', async () => {
  const tests = await simulate('2 arms', 'same');

  expectAbout(shareOf(tests, hasWinner), 0.05);
  expectAbout(
    shareOf(tests, ([, arm]) => holds(arm.versusControl.interval, 0)),
    0.95,
  );
}, 120_000);

it('does so no more often among five equal arms, where the p-values alone would', async () => {
  const tests = await simulate('5 arms', 'same');

  expectAbout(shareOf(tests, hasWinner), 0.05);
  expect(shareOf(tests, (arms) => arms.some((arm) => arm.versusControl?.pValue < 0.05))).toBeGreaterThan(
    0.12,
  );
  expectAbout(
    shareOf(tests.flat(), ({ interval }) => holds(interval, RATE)),
    0.95,
  );
}, 120_000);

it('holds the true rate, and the true difference, in nineteen intervals of twenty', async () => {
  const arms = (await simulate('2 arms', 'better')).map(([, arm]) => arm);

  expectAbout(
    shareOf(arms, ({ interval }) => holds(interval, BETTER_RATE)),
    0.95,
  );
  expectAbout(
    shareOf(arms, ({ versusControl }) => holds(versusControl.interval, BETTER_RATE - RATE)),
    0.95,
  );
  expect(shareOf(arms, ({ versusControl }) => versusControl.significant)).toBeGreaterThan(0.9);
}, 120_000);
