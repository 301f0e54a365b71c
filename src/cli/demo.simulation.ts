import { createHash } from 'node:crypto';
import { type Day, type DayRange, daysOf, lengthOf } from '../calendar/day';
import { periodAt } from '../calendar/period';

interface Habit {
  /** The share of users who have this habit or one before it. */
  upTo: number;
  /** The chance of a visit on a busy day, and of a purchase on a visit. */
  visits: number;
  buys: number;
  /** Days until such a user churns, on average. */
  stays: number;
  keepsWeekends?: boolean;
}

const HABITS: Habit[] = [
  { upTo: 0.06, visits: 0.95, buys: 0.12, stays: 600, keepsWeekends: true },
  { upTo: 0.28, visits: 0.5, buys: 0.08, stays: 120 },
  { upTo: 0.6, visits: 0.16, buys: 0.05, stays: 45 },
  { upTo: 1, visits: 0.4, buys: 0.02, stays: 3 },
];
const VISITS_AFTER_CHURN = 0.004;

/** From Monday. */
const WEEKDAY_RHYTHM = [0.97, 1, 0.99, 0.95, 0.86, 0.62, 0.68];
const SHARE_OF_TODAY = 0.55;

export interface SimulatedDay {
  day: Day;
  /** Users are numbered from 0, in the order in which they signed up. */
  visitors: number[];
  buyers: number[];
}

/** The visits of a growing product, whose last day is still under way. One seed gives one history. */
export function* simulate(users: number, range: DayRange, seed: number): Generator<SimulatedDay> {
  const roll = (purpose: string): ((user: number) => number) => diceOf(`${seed} ${purpose}`, users);
  const [habitDice, churnDice] = [roll('habit'), roll('churn')];
  const habits: Habit[] = [];
  const churnsOn = new Float32Array(users);
  const signedUp = signUpsOf(users, range);

  for (const [index, day] of daysOf(range).entries()) {
    const veterans = habits.length;
    for (let user = veterans; user < signedUp[index]!; user++) {
      const habit = HABITS.find(({ upTo }) => habitDice(user) < upTo)!;
      habits.push(habit);
      churnsOn[user] = day - habit.stays * Math.log(1 - churnDice(user));
    }

    const [dice, rhythm, elapsed] = [roll(`day ${index}`), rhythmOf(day), elapsedOf(day, range)];
    const simulated: SimulatedDay = { day, visitors: [], buyers: [] };
    habits.forEach(({ visits, buys, keepsWeekends }, user) => {
      const usual = day > churnsOn[user]! ? VISITS_AFTER_CHURN : visits * (keepsWeekends ? 1 : rhythm);
      const chance = user >= veterans ? 1 : usual * elapsed;
      if (dice(user) < chance) simulated.visitors.push(user);
      if (dice(user) < chance * buys) simulated.buyers.push(user);
    });
    yield simulated;
  }
}

/** How many users have signed up by the end of each day. */
function signUpsOf(users: number, range: DayRange): number[] {
  let sum = 0;
  const sums = daysOf(range).map((day, index) => {
    const [growth, campaigns] = [1 + index / lengthOf(range), 1 + 0.25 * Math.sin(index / 6)];
    return (sum += growth * campaigns * rhythmOf(day) * elapsedOf(day, range));
  });
  return sums.map((soFar) => Math.ceil(users * (soFar / sum)));
}

const rhythmOf = (day: Day): number => WEEKDAY_RHYTHM[day - periodAt(day, 'week').from]!;
const elapsedOf = (day: Day, { to }: DayRange): number => (day === to ? SHARE_OF_TODAY : 1);

/** A number from 0 to 1, exclusive, for each user. */
function diceOf(seed: string, users: number): (user: number) => number {
  const bytes = createHash('shake128', { outputLength: 2 * users })
    .update(seed)
    .digest();
  return (user) => bytes.readUInt16LE(2 * user) / 2 ** 16;
}
