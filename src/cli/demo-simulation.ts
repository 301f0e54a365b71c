import { type Day, type DayRange, daysOf, lengthOf, MS_PER_DAY, MS_PER_HOUR } from '../calendar/day';
import { periodAt } from '../calendar/period';
import {
  type Dice,
  diceOf,
  FIRST_STEPS,
  type Person,
  PERSON_TRAITS,
  peopleOf,
  type Platform,
} from './demo-people';
import { seatingOf, WORKSPACE_TRAITS } from './demo-workspaces';

const VISITS_AFTER_CHURN = 0.004;

/** From Monday. */
const WEEKDAY_RHYTHM = [0.97, 1, 0.99, 0.95, 0.86, 0.62, 0.68];
const SHARE_OF_TODAY = 0.55;
const BUSIEST_HOUR = 15;
/** Of the visitors who have an app and the web: the share who use both in a day. */
const USES_BOTH = 0.15;

export const DEMO_TRAITS = [...PERSON_TRAITS, ...WORKSPACE_TRAITS];

/** Users are numbered from 0, in the order in which they signed up. */
export interface SimulatedDay {
  day: Day;
  visitors: number[];
  /** Those who signed up on this day, with their traits. */
  newcomers: { user: number; traits: Record<(typeof DEMO_TRAITS)[number], string> }[];
  /** A user activates once, and buys only from then on. */
  activators: number[];
  buyers: number[];
  /** The newcomers who took each of the first steps. */
  firstSteps: [event: string, users: number[]][];
  /** The visitors who are there for some of the minute or hour that begins at this local time. */
  visitorsDuring: (localMs: number, lengthMs: number) => number[];
  /** Whether one of the visitors used a platform on this day. */
  isOn: (user: number, platform: Platform) => boolean;
}

/** The visits of a growing product, whose last day is still under way. One seed gives one history. */
export function* simulate(users: number, range: DayRange, seed: number): Generator<SimulatedDay> {
  const [personOf, churnDice] = [peopleOf(users, seed), diceOf(`${seed} churn`, users)];
  const workspaceOf = seatingOf(users, seed);
  const people: Person[] = [];
  const [churnsOn, isActivated] = [new Float32Array(users), new Uint8Array(users)];
  const signedUp = signUpsOf(users, range);

  for (const [index, day] of daysOf(range).entries()) {
    const [visitors, activators, buyers]: [number[], number[], number[]] = [[], [], []];
    const newcomers: SimulatedDay['newcomers'] = [];
    const veterans = people.length;
    for (let user = veterans; user < signedUp[index]!; user++) {
      const person = personOf(user);
      people.push(person);
      churnsOn[user] = day - person.habit.stays * Math.log(1 - churnDice(user));
      newcomers.push({ user, traits: { ...person.traits, ...workspaceOf(user, person) } });
    }

    const [dice, rhythm, elapsed] = [
      diceOf(`${seed} day ${index}`, users),
      rhythmOf(day),
      elapsedOf(day, range),
    ];
    people.forEach(({ habit: { visits, buys, keepsWeekends }, activates }, user) => {
      const usual = day > churnsOn[user]! ? VISITS_AFTER_CHURN : visits * (keepsWeekends ? 1 : rhythm);
      const chance = user >= veterans ? 1 : usual * elapsed;
      if (dice(user) >= chance) return;
      visitors.push(user);
      if (!isActivated[user] && dice(user) < chance * activates) {
        isActivated[user] = 1;
        activators.push(user);
      }
      if (isActivated[user] && dice(user) < chance * buys) buyers.push(user);
    });
    yield {
      day,
      visitors,
      newcomers,
      activators,
      buyers,
      firstSteps: firstStepsOf(people, veterans, seed),
      visitorsDuring: (localMs, lengthMs) => {
        const share = (shareOfHour(localMs) * lengthMs) / MS_PER_HOUR / elapsed;
        const presenceDice = diceOf(`${seed} time ${localMs}`, visitors.length);
        return visitors.filter((_, place) => presenceDice(place) < share);
      },
      isOn: platformsOf(people, day, diceOf(`${seed} platform ${index}`, users)),
    };
  }
}

/** Those who have both use the web on working days, and their app on quiet ones. */
function platformsOf(people: readonly Person[], day: Day, dice: Dice): SimulatedDay['isOn'] {
  const webShare = 0.75 * rhythmOf(day) ** 3;
  return (user, platform) => {
    const { app, hasWeb = false } = people[user]!.devices;
    if (platform === 'web') return hasWeb && (!app || dice(user) < webShare);
    return platform === app && (!hasWeb || dice(user) >= webShare - USES_BOTH);
  };
}

/** The newcomers are the people after the veterans. */
function firstStepsOf(people: readonly Person[], veterans: number, seed: number): SimulatedDay['firstSteps'] {
  const newcomers = people.slice(veterans);
  return FIRST_STEPS.map(({ event, chance, withLoyalty }) => {
    const dice = diceOf(`${seed} ${event} ${veterans}`, newcomers.length);
    const takers = newcomers.flatMap(({ habit }, place) =>
      dice(place) < chance * habit.keenness ** withLoyalty ? veterans + place : [],
    );
    return [event, takers];
  });
}

/** The share of a whole day's visitors who are there in an hour from this local time. Afternoons are busiest. */
function shareOfHour(localMs: number): number {
  const fromPeak = ((localMs % MS_PER_DAY) - BUSIEST_HOUR * MS_PER_HOUR) / MS_PER_DAY;
  return 0.11 + 0.09 * Math.cos(2 * Math.PI * fromPeak);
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
