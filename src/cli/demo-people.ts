import { createHash } from 'node:crypto';

interface Habit {
  /** The chance of a visit on a busy day, and of a purchase on a visit. */
  visits: number;
  buys: number;
  /** Days until such a user churns, on average. */
  stays: number;
  keepsWeekends?: boolean;
  /** Above 1, it makes the apps more likely than the web alone. It sways the first steps too. */
  keenness: number;
}

/** `upTo` is the share of users who draw this choice or one before it. */
type Choices<Choice> = readonly (Choice & { upTo: number })[];

/** From the most loyal to the least. */
const HABITS: Choices<Habit> = [
  { upTo: 0.06, visits: 0.95, buys: 0.12, stays: 600, keepsWeekends: true, keenness: 2.4 },
  { upTo: 0.28, visits: 0.5, buys: 0.08, stays: 120, keenness: 1.5 },
  { upTo: 0.6, visits: 0.16, buys: 0.05, stays: 45, keenness: 1 },
  { upTo: 1, visits: 0.4, buys: 0.02, stays: 3, keenness: 0.6 },
];

// A value with a `loyalty` above 1 makes the loyal habits more likely.
const PLANS = [
  { upTo: 0.72, value: 'free', loyalty: 0.75 },
  { upTo: 0.93, value: 'pro', loyalty: 1.6 },
  { upTo: 1, value: 'team', loyalty: 2.6 },
];
const COUNTRIES = [
  { upTo: 0.34, value: 'US', loyalty: 1 },
  { upTo: 0.54, value: 'IN', loyalty: 0.75 },
  { upTo: 0.7, value: 'DE', loyalty: 1.2 },
  { upTo: 0.83, value: 'BR', loyalty: 0.85 },
  { upTo: 0.93, value: 'GB', loyalty: 1.05 },
  { upTo: 1, value: 'JP', loyalty: 1.4 },
];
/** The arms of a test of the onboarding, with the chance of activating on a visit. One helps a little, and one not at all. */
const ARMS = [
  { upTo: 1 / 3, value: 'control', loyalty: 0.98, activates: 0.25 },
  { upTo: 2 / 3, value: 'guided', loyalty: 1.04, activates: 0.275 },
  { upTo: 1, value: 'video', loyalty: 0.98, activates: 0.25 },
];

/** What some do on the day of their signup. Above 0, `withLoyalty` makes that likelier for those who will stay. */
export const FIRST_STEPS = [
  { event: 'invite', chance: 0.16, withLoyalty: 1.3 },
  { event: 'import', chance: 0.3, withLoyalty: 0.4 },
  { event: 'ask_for_help', chance: 0.1, withLoyalty: -0.4 },
] as const;

export const PLATFORMS = ['web', 'ios', 'android'] as const;

export type Platform = (typeof PLATFORMS)[number];

/** Where a user visits: in an app, on the web, or both. */
interface Devices {
  app?: Platform;
  hasWeb?: boolean;
}

const DEVICES: Choices<Devices> = [
  { upTo: 0.13, app: 'ios', hasWeb: true },
  { upTo: 0.24, app: 'ios' },
  { upTo: 0.33, app: 'android', hasWeb: true },
  { upTo: 0.52, app: 'android' },
  { upTo: 1, hasWeb: true },
];

export const PERSON_TRAITS = ['plan', 'country', 'onboarding'] as const;

export interface Person {
  habit: Habit;
  activates: number;
  devices: Devices;
  traits: Record<(typeof PERSON_TRAITS)[number], string>;
}

/** Who each user is. Users who are alike share one object, since there may be millions. */
export function peopleOf(users: number, seed: number): (user: number) => Person {
  const roll = (purpose: string): Dice => diceOf(`${seed} ${purpose}`, users);
  const [planDice, countryDice, armDice, habitDice, deviceDice] = [
    roll('plan'),
    roll('country'),
    roll('arm'),
    roll('habit'),
    roll('device'),
  ];
  const alike = new Map<string, Person>();
  return (user) => {
    const [plan, country, arm] = [
      draw(PLANS, planDice(user)),
      draw(COUNTRIES, countryDice(user)),
      draw(ARMS, armDice(user)),
    ];
    const habit = draw(HABITS, habitDice(user) ** (plan.loyalty * country.loyalty * arm.loyalty));
    const devices = draw(DEVICES, deviceDice(user) ** habit.keenness);
    const traits = { plan: plan.value, country: country.value, onboarding: arm.value };
    const key = [habit.stays, devices.app, devices.hasWeb, plan.value, country.value, arm.value].join();
    if (!alike.has(key)) alike.set(key, { habit, activates: arm.activates, devices, traits });
    return alike.get(key)!;
  };
}

function draw<Choice>(choices: Choices<Choice>, roll: number): Choice {
  return choices.find(({ upTo }) => roll < upTo)!;
}

/** A number from 0 to 1, exclusive, for each user. */
export type Dice = (user: number) => number;

export function diceOf(seed: string, users: number): Dice {
  const bytes = createHash('shake128', { outputLength: 2 * users })
    .update(seed)
    .digest();
  return (user) => bytes.readUInt16LE(2 * user) / 2 ** 16;
}
