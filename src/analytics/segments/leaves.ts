import type { Type } from '@nestjs/common';
import { lengthOf } from '../../calendar/day';
import { parseDays } from '../../calendar/day-parser';
import { resolveRange } from '../../calendar/range';
import type { Span } from '../../calendar/span';
import { InputError, quoted } from '../../errors';
import { sumOf } from '../../lists';
import { checkInput, type Fields } from '../../operations/input-checker';
import { inputsOf } from '../../operations/input.decorators';
import { seenIn } from '../../sets/recent';
import type { UserSet } from '../../sets/user-set';
import type { KnownTimes } from '../recent-times';
import type { EventSubject, Subject } from '../warnings';
import { parseWhere } from '../where';
import { daysAfter, type Delay, type Entry, usersAfter } from './after';
import { conditionOf, type TraitCondition, type TraitMatch } from './conditions';
import {
  attemptDaysOf,
  daysOfSteps,
  DEFAULT_FUNNEL_DAYS,
  type Funnel,
  subjectsOfFunnel,
  usersOfSteps,
} from './funnel';
import {
  AfterSegment,
  FunnelSegment,
  HourSegment,
  OnlineSegment,
  SegmentEntry,
  Selection,
  TraitSegment,
} from './leaves.dto';
import { type Defaults, type ResolvedSelection, resolveSelection, usersOfSelection } from './selection';

/** A segment that holds no other. */
export type Leaf = ResolvedSelection | Funnel | After | TraitCondition | Presence;

/** The users who did an event some time after they entered. */
interface After {
  entry: Entry;
  did: string;
  delay: Delay;
}

/** The users who were seen in some minutes, or in an hour. */
interface Presence {
  spans: Span[];
  subjects: Subject[];
  /** What ties a cursor to it: the question as it was asked, so that a list goes on while minutes pass. */
  toJSON: () => Fields;
}

/** What each condition of a segment means, as the traits stand. */
export type Matches = ReadonlyMap<TraitCondition, TraitMatch>;

/** The fields that combine segments. */
export const OPERATORS = ['and', 'or', 'xor', 'not'];

/** The fields of the forms that need the times of visits. */
export const PRESENCE_FORMS = ['online', 'hour'];
/** The fields that make an object something other than a selection. */
const OTHER_FORMS = ['trait', 'funnel', 'after', ...PRESENCE_FORMS, 'saved', ...OPERATORS];

export function parseLeaf(fields: Fields, path: string, defaults: Defaults): Leaf {
  if ('trait' in fields) {
    return parseForm(TraitSegment, fields, path, conditionOf);
  }
  if ('funnel' in fields) {
    return parseForm(
      FunnelSegment,
      fields,
      path,
      ({ funnel, within = DEFAULT_FUNNEL_DAYS, attempts, where, ...range }) => ({
        steps: funnel,
        range: resolveRange(range, defaults.today),
        within,
        attempts,
        where: parseWhere(where),
      }),
    );
  }
  if ('after' in fields) return parseAfter(fields, path, defaults);
  return parseForm(Selection, fields, path, (selection) => {
    if (selection.from !== undefined || selection.match === 'ever')
      return resolveSelection(selection, defaults);
    throw new InputError('from is required, unless match is "ever"');
  });
}

function parseAfter(fields: Fields, path: string, defaults: Defaults): After {
  const { after, ...since } = parseForm(
    AfterSegment,
    fields,
    path,
    ({ after, did = defaults.event, ...delay }) => ({
      after,
      did,
      delay: resolveDelay(delay, defaults),
    }),
  );
  const entry = parseForm(SegmentEntry, after, `${path}.after`, (given) => ({
    event: given.event ?? defaults.event,
    where: parseWhere(given.where),
    range: resolveRange(given, defaults.today),
    match: given.match ?? 'any',
  }));
  return { entry, ...since };
}

function resolveDelay(given: Omit<AfterSegment, 'after'>, defaults: Defaults): Delay {
  const { days, periods, period, weekStart = defaults.weekStart } = given;
  if (days && (periods ?? period ?? given.weekStart) !== undefined) {
    throw new InputError('days takes the place of periods, period and weekStart; give it alone');
  }
  const distances = days ?? periods;
  if (!distances) {
    const unit = period ? 'period' : 'day';
    throw new InputError(`${unit}s is required: the first and the last ${unit} after entry, such as [7, 13]`);
  }
  if (periods && !period) throw new InputError('periods needs period: day, week or month');
  const until = given.until === undefined ? undefined : parseDays(given.until, 'until', defaults.today).to;
  return { least: distances[0], most: distances[1], period, weekStart, until };
}

export function parsePresence(fields: Fields, path: string, times: KnownTimes): Leaf {
  const spans =
    'online' in fields
      ? parseForm(OnlineSegment, fields, path, ({ online }) => times.lastMinutes(online))
      : parseForm(HourSegment, fields, path, ({ hour }) => [times.hourBeginning(hour)]);
  return { spans, subjects: times.subjectsOf(spans), toJSON: () => fields };
}

/** Checks fields against the class that documents them. Each refusal begins with a field, and gains its path. */
export function parseForm<Form, Result>(
  form: Type<Form>,
  fields: Fields,
  path: string,
  resolve: (checked: Form) => Result,
): Result {
  const names = [...inputsOf(form).keys()];
  const unknown = Object.keys(fields).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const known = [...names, ...(form === Selection ? OTHER_FORMS : [])].join(', ');
    throw new InputError(`Unknown field ${quoted(unknown)} in ${path}; the fields are ${known}`);
  }
  try {
    return resolve(checkInput([form], fields) as Form);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${path}.${error.message}`) : error;
  }
}

export function usersOfLeaf(leaf: Leaf, matches: Matches): UserSet {
  if ('steps' in leaf) return usersOfSteps(leaf).at(-1)!;
  if ('entry' in leaf) return usersAfter(leaf.entry, leaf.delay)(leaf.did);
  if ('event' in leaf) return usersOfSelection(leaf);
  if ('spans' in leaf) return seenIn(leaf.spans);
  return matches.get(leaf)!.users;
}

export function subjectsOfLeaf(leaf: Leaf, matches: Matches): Subject[] {
  if ('steps' in leaf) return subjectsOfFunnel(leaf);
  if ('spans' in leaf) return leaf.subjects;
  return 'trait' in leaf ? matches.get(leaf)!.subjects : eventsOfLeaf(leaf);
}

/** What a leaf adds toward the limits of a segment. */
export function sizeOfLeaf(leaf: Leaf): { days: number; attemptDays: number; values: number } {
  // Each value of a property has days of its own.
  const days = eventsOfLeaf(leaf).map(
    ({ range, where }) => (range ? lengthOf(range) : 0) * (where?.values.length ?? 1),
  );
  return {
    days: sumOf(days),
    attemptDays: 'steps' in leaf && leaf.attempts === 'any' ? attemptDaysOf(leaf) : 0,
    values: 'trait' in leaf ? (leaf.values?.length ?? 0) : 0,
  };
}

function eventsOfLeaf(leaf: Leaf): EventSubject[] {
  if ('steps' in leaf) return daysOfSteps(leaf);
  if ('entry' in leaf)
    return [leaf.entry, { event: leaf.did, range: daysAfter(leaf.entry.range, leaf.delay) }];
  return 'event' in leaf ? [leaf] : [];
}
