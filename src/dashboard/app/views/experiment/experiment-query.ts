import type { CallOptions } from '../../../../client';
import type { Address } from '../../address/parameters';
import { LIMITS } from '../../controls/objections';
import { firstSteps } from '../../controls/steps.editor';
import { firstDayOf } from '../../reports/first-day';
import type { GoalQuery } from '../../reports/goals';
import { type Scope, scopeOf } from '../../reports/scope';
import { api } from '../../service/api';
import type { Service } from '../../service/service-context';
import { earliestOf, latestOf } from '../../text/days';
import { ANY_EVENT } from '../../text/wording';

export const MOST_ARMS = 50;

const USUAL_CONTROL = 'control';
const USUAL_GOAL_DAYS = 7;

/** An event that is older than this was hardly made for the test, so its first day is not the test's. */
const USUAL_TEST_DAYS = 90;

export type ExperimentQuery = GoalQuery & { by: string; control?: string };

/** The trait that holds the arms, as far as one is known. */
export interface Arms {
  trait?: string;
  /** Its largest values. */
  values: string[];
  control?: string;
}

export function readExperiment(address: Address, service: Service): { scope: Scope; query: GoalQuery } {
  const scopeFrom = (from?: string): Scope =>
    scopeOf({ ...address, from }, service, {
      without: ['period', 'by', 'byProperty'],
      usualPeriods: USUAL_TEST_DAYS,
      mostPeriods: LIMITS.rangeDays,
    });
  // A start that moved would lose the first entrants, day by day.
  const { event, defaultFrom, query: usual } = scopeFrom();
  const start = latestOf(defaultFrom, firstDayOf(event, service) ?? defaultFrom);
  const scope = scopeFrom(address.from ?? earliestOf(start, usual.to || start));

  const { goal = firstSteps(service, event)[1]! } = address;
  // On day 0, entering would itself be such a goal.
  const goalFrom = Number(address.goalFrom ?? (goal === event || goal === ANY_EVENT ? 1 : 0));
  const goalTo = Number(address.goalTo ?? USUAL_GOAL_DAYS - 1);
  return { scope, query: { ...scope.query, event, goal, goalFrom, goalTo } };
}

/** The values of the named trait, or else of one that looks like a test, and the usual control among them. */
export async function findArms(
  named: string | undefined,
  traits: string[],
  options: CallOptions,
): Promise<Arms> {
  const trait = named ?? (await traitWithControl(traits, options));
  if (trait === undefined) return { values: [] };
  const reply = await api.getTrait({ name: trait, limit: MOST_ARMS + 1 }, options);
  const values = reply.values.map(({ value }) => value).toSorted();
  // Among too many values, only the report can tell which the entrants have.
  const usual = values.length > MOST_ARMS ? undefined : values[0];
  return { trait, values, control: values.includes(USUAL_CONTROL) ? USUAL_CONTROL : usual };
}

/** No other trait is taken for a test, since a verdict on plans or countries would mislead. */
async function traitWithControl(traits: string[], options: CallOptions): Promise<string | undefined> {
  const replies = await Promise.all(
    traits.map((trait) => api.countSegment({ segment: { trait, in: [USUAL_CONTROL] } }, options)),
  );
  return traits.find((_, index) => replies[index]!.count > 0);
}
