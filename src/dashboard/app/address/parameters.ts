import type { Schemas, Segment } from '../../../client';
import { readSegment } from '../segments/segment-tree';
import { PERIODS } from '../text/periods';
import { VIEW_NAMES } from './tabs';

export type Where = NonNullable<Schemas['Selection']['where']>;

export type RollupName = Schemas['RollupAnswer']['name'];
const ROLLUP_NAMES: RollupName[] = ['week_logined', 'month_loginOnce'];

/** Reads the values that an address gives for one parameter, or throws what is wrong with them. */
type Reader<Value> = (given: string[]) => Value;

const text: Reader<string> = (given) => given.at(-1)!;
const texts: Reader<string[]> = (given) => given;
const segment: Reader<Segment> = (given) => readSegment(text(given));
const users: Reader<Segment | RollupName> = (given) =>
  ROLLUP_NAMES.find((name) => name === text(given)) ?? segment(given);

const wholeNumber: Reader<number> = (given) => {
  if (!/^[1-9]\d*$/.test(text(given))) throw new Error('must be a whole number of 1 or more');
  return Number(text(given));
};

const where: Reader<Where> = (given) => {
  try {
    return (readSegment(JSON.stringify({ where: text(given) })) as { where: Where }).where;
  } catch {
    throw new Error('must be JSON, such as {"platform": ["ios"]}');
  }
};

function oneOf<const Choice extends string>(choices: readonly Choice[]): Reader<Choice> {
  return (given) => {
    const choice = choices.find((one) => one === text(given));
    if (choice === undefined) throw new Error(`must be one of ${choices.join(', ')}`);
    return choice;
  };
}

/** What a pin can hold. */
const REPORT_READERS = {
  view: oneOf(VIEW_NAMES),
  event: text,
  from: text,
  to: text,
  period: oneOf(PERIODS),
  filter: segment,
  where,
  unit: text,
  by: text,
  byProperty: text,
  window: oneOf(['1', '7', '30']),
  cohort: oneOf(['new', 'active']),
  mode: oneOf(['on', 'onOrAfter']),
  returnEvent: text,
  periods: text,
  per: oneOf(PERIODS),
  steps: texts,
  within: text,
  attempts: oneOf(['first', 'any']),
  arms: text,
  control: text,
  goal: text,
  goalFrom: text,
  goalTo: text,
  earlyDays: text,
  stay: text,
  stayFrom: text,
  stayTo: text,
  accounts: text,
  search: text,
  rank: oneOf(['days', 'streak']),
  restDays: texts,
};

/** Put before a report's parameters, it keeps those of the last report from joining them. */
export const NO_REPORT: Address = Object.fromEntries(
  Object.keys(REPORT_READERS).map((name) => [name, undefined]),
);

/** docs/dashboard.md explains each parameter. */
const READERS = {
  ...REPORT_READERS,
  segment,
  saved: text,
  user: text,
  userEvents: texts,
  userFrom: text,
  userTo: text,
  table: texts,
  list: users,
  listUnit: text,
  title: text,
  page: wholeNumber,
};

/** All that the page shows follows from its address. */
export type Address = { [Name in keyof typeof READERS]?: ReturnType<(typeof READERS)[Name]> };

export interface Reading {
  /** The parameters that could be read. */
  address: Address;
  /** What is wrong with one of the others. It is shown, so that no default silently takes its place. */
  mistake?: string;
}

export function readAddress(search: string): Reading {
  const parameters = new URLSearchParams(search);
  const reading: Reading = { address: {} };
  for (const [name, read] of Object.entries(READERS)) {
    const given = parameters.getAll(name).filter((value) => value !== '');
    try {
      if (given.length > 0) Object.assign(reading.address, { [name]: read(given) });
    } catch (error) {
      reading.mistake ??= `In the address, ${name} ${(error as Error).message}.`;
    }
  }
  return reading;
}

export function searchOf(address: Address): string {
  const parameters = (Object.keys(READERS) as (keyof Address)[]).flatMap((name) =>
    [address[name] ?? []]
      .flat()
      .map((value) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
  return new URLSearchParams(parameters).toString();
}

export function writeAddress(address: Address): string {
  const search = searchOf(address);
  return search ? `./?${search}` : './';
}
