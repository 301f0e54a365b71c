import { Injectable } from '@nestjs/common';
import { lengthOf } from '../../calendar/day';
import { LIMITS } from '../../config/limits';
import { grouped, InputError, quoted } from '../../errors';
import { chunksOf, sumOf } from '../../lists';
import { AGAIN } from '../../retry';
import { restrict } from '../../sets/restrict';
import type { Trait } from '../../sets/stored-set';
import { withAnyValue, withNumbers } from '../../sets/trait';
import { and, ANYONE, minus, or, type UserSet, type Where } from '../../sets/user-set';
import { flatMapInTurns } from '../../turns';
import type { Counter } from '../accounts/counters';
import { type NumberedValue, ValuePager } from '../accounts/value-pager';
import type { Warned } from '../question.dto';
import type { Subject } from '../warnings';
import { type Comparison, countsBySet, listsOf, narrowedEventOf, type Report } from './report';
import type { Group } from './report.dto';

/** How a report's sets are counted. */
export interface Counting {
  counter: Counter;
  /** Of each set, the users who pass the report's filter. */
  filtered: (sets: UserSet[]) => UserSet[];
  signal?: AbortSignal;
}

export interface Grouping extends Counting {
  /** How many values may get a group of their own. */
  groups: number;
}

export type BrokenDown<Lists> = Lists & { breakdown?: (Group & Lists)[] };

/** A group's report, and the sizes of its sets. */
interface Counted<Lists> extends Group {
  report: Report<unknown, Lists>;
  /** How many of the report's audience are in the group. */
  audience: number;
  counts: number[];
}

/** Counts a report for each value of a trait or a property. All groups are counted in one pass. */
@Injectable()
export class Breakdowns {
  constructor(private readonly valuePager: ValuePager) {}

  /** A user whose trait changes meanwhile is in exactly one group. With no such trait, nobody has a value. */
  async byTrait<Lists>(
    report: Report<unknown, Lists>,
    trait: Trait | undefined,
    counting: Grouping,
  ): Promise<BrokenDown<Lists> | typeof AGAIN> {
    const { counter, filtered } = counting;
    checkSize(report, Math.min(counting.groups, trait?.size ?? 0) + 2, 'other and none');
    const [audience, ...sets] = filtered([report.audience, ...report.sets]) as [UserSet, ...UserSet[]];
    const shown = trait ? await this.shownValues(trait, audience, counting) : [];
    const groups = groupsOf(trait, shown);
    const inGroups = groups.flatMap(({ users }) => restrict([audience, ...sets], users));
    const all = await counter.count(counter.mayOverlap ? [...inGroups, ...sets] : inGroups);
    const counted = countedOf(
      groups.map(({ kind, value }) => ({ kind, value, report })),
      all,
    );
    // While there is room for more values, `other` can only hold those that nobody had when they were chosen.
    if (shown.length < counting.groups && counted.some(({ kind }) => kind === 'other')) return AGAIN;
    const totals = counter.mayOverlap
      ? all.slice(inGroups.length)
      : sets.map((_, index) => sumOf(counted.map(({ counts }) => counts[index]!)));
    return brokenDown(report, totals, counted);
  }

  /** Each group is the report again, as `define` narrows it to one of the values, or to all that are not shown. */
  async byProperty<Lists>(
    report: Report<unknown, Lists>,
    { name, values }: Where,
    define: (where: Where) => Report<unknown, Lists>,
    { counter, filtered, groups, signal }: Grouping,
  ): Promise<BrokenDown<Lists>> {
    checkSize(report, Math.min(groups, values.length) + 1, 'other');
    checkAttempts(report, Math.min(groups + 1, values.length));
    let shown = values;
    if (values.length > groups) {
      // The rest of these reports is let go, since a hundred of them could fill the memory.
      const audiences = await flatMapInTurns(values, (value) => [define({ name, values: [value] }).audience]);
      const sizes = await counter.count(filtered(audiences));
      const ranked = values.map((value, index) => ({ value, audience: sizes[index]! })).sort(byRank);
      shown = ranked.slice(0, groups).map(({ value }) => value);
    }
    const own: Omit<Counted<Lists>, 'audience' | 'counts'>[] = await flatMapInTurns(shown, (value) => [
      { kind: 'value' as const, value, report: define({ name, values: [value] }) },
    ]);
    const others = values.filter((value) => !shown.includes(value));
    if (others.length > 0) own.push({ kind: 'other', value: null, report: define({ name, values: others }) });
    signal?.throwIfAborted();
    const inGroups = own.flatMap((group) => [group.report.audience, ...group.report.sets]);
    const all = await counter.count(filtered([...inGroups, ...report.sets]));
    return brokenDown(report, all.slice(inGroups.length), countedOf(own, all));
  }

  /** Unlike a breakdown, this leaves no value out, and so refuses a trait if its audience has too many. */
  async compare<Lists>(
    report: Comparison<unknown, Lists>,
    trait: Trait | undefined,
    counting: Counting,
  ): Promise<(Lists & Warned) | typeof AGAIN> {
    if (!trait) return report.compare([], { all: 0, withValue: 0 });
    const { counter, filtered } = counting;
    const [audience, ...sets] = filtered([report.audience, ...report.sets]) as [UserSet, ...UserSet[]];
    const values = await this.comparedValues(trait, audience, counting);
    const holders = values.map(({ number }) => withNumbers(trait, [number]));
    const withValue = and(audience, withAnyValue(trait));
    const [size, sizeWithValue, overlooked, ...all] = await counter.count([
      audience,
      withValue,
      minus(withValue, or(...holders)),
      ...holders.flatMap((users) => restrict(sets, users)),
    ]);
    // Somebody got another value after these were chosen.
    if (overlooked! > 0) return AGAIN;
    const counted = chunksOf(all, sets.length)
      .map((counts, index) => ({ value: values[index]!.value, counts }))
      .filter(({ counts }) => counts.some((count) => count > 0))
      .sort((a, b) => (a.value < b.value ? -1 : 1))
      .map(({ value, counts }) => ({ value, countOf: countsBySet(report.sets, counts) }));
    return report.compare(counted, { all: size!, withValue: sizeWithValue! });
  }

  /** All of a trait's values if they are few, and otherwise those that some of the audience have. */
  private async comparedValues(
    trait: Trait,
    audience: UserSet,
    { counter, signal }: Counting,
  ): Promise<NumberedValue[]> {
    const limit = LIMITS.experimentArms;
    const counts = trait.size <= limit ? eachOnce(trait) : await counter.countByValue(audience, trait);
    const held = counts.subarray(1).reduce((sum, count) => sum + Number(count > 0), 0);
    if (held <= limit) return this.valuePager.first({ trait, counts }, { limit, signal });
    throw new InputError(
      `The trait ${quoted(trait.name)} gives ${grouped(held)} arms; the limit is ${limit}. ` +
        "Name the trait that holds each user's arm, or pick some of its values with filter",
    );
  }

  /** The values that get a group of their own: those with most of the audience, and then any that somebody has. */
  private async shownValues(
    trait: Trait,
    audience: UserSet,
    { counter, groups, signal }: Grouping,
  ): Promise<NumberedValue[]> {
    const isAll = trait.size <= groups;
    const counts = isAll ? eachOnce(trait) : await counter.countByValue(audience, trait);
    const shown = await this.valuePager.first({ trait, counts }, { limit: groups, signal });
    if (!isAll && shown.length < groups) {
      // They can still count, as dormant users do.
      const holders = await counter.countHolders(trait);
      const others = holders.map((count, number) => Number(count > 0 && !counts[number]));
      shown.push(
        ...(await this.valuePager.first({ trait, counts: others }, { limit: groups - shown.length, signal })),
      );
    }
    return shown;
  }
}

/** Counts by which a pager lists all of a trait's values. */
const eachOnce = (trait: Trait): Uint32Array => new Uint32Array(trait.size + 1).fill(1);

/** Each value of a property has days of its own, so a report reads its days once for each. */
export function checkPropertyDays(report: { subjects: Subject[] }, { values }: Where): void {
  const days = lengthOf(narrowedEventOf(report).range!) * values.length;
  if (days <= LIMITS.propertyDays) return;
  throw new InputError(
    `from and to give ${grouped(days)} days over the property's ${values.length} values; ` +
      `the limit is ${grouped(LIMITS.propertyDays)}. Name fewer values in where, or shorten the range`,
  );
}

/** Unlike a trait's groups, those of a property each follow attempts of their own. */
function checkAttempts({ attemptDays = 0 }: { attemptDays?: number }, groups: number): void {
  if (attemptDays * groups <= LIMITS.attemptDays) return;
  throw new InputError(
    `byProperty gives ${groups} groups, whose attempts have ${grouped(attemptDays * groups)} days together; the limit is ` +
      `${grouped(LIMITS.attemptDays)}. Ask for fewer groups, or shorten the range or within`,
  );
}

function checkSize({ sets }: { sets: UserSet[] }, groups: number, included: string): void {
  if (sets.length * groups <= LIMITS.reportCounts) return;
  throw new InputError(
    `groups, from and to give ${grouped(sets.length * groups)} counts, with ${included}; ` +
      `the limit is ${grouped(LIMITS.reportCounts)}. Ask for fewer groups, or a shorter range`,
  );
}

/** Splits all users into those of each shown value, of any other, and of none. */
function groupsOf(trait: Trait | undefined, shown: readonly NumberedValue[]): (Group & { users: UserSet })[] {
  if (!trait) return [{ kind: 'none', value: null, users: minus(ANYONE, or()) }];
  const own = shown.map(({ value, number }) => ({
    kind: 'value' as const,
    value,
    users: withNumbers(trait, [number]),
  }));
  const anyValue = withAnyValue(trait);
  return [
    ...own,
    // Even when all values are shown, since the trait may gain one while the report is counted.
    { kind: 'other', value: null, users: minus(anyValue, or(...own.map(({ users }) => users))) },
    { kind: 'none', value: null, users: minus(ANYONE, anyValue) },
  ];
}

/** `all` begins with each group's audience and sets. A group that counts nobody is left out. */
function countedOf<Lists>(
  groups: readonly Omit<Counted<Lists>, 'audience' | 'counts'>[],
  all: number[],
): Counted<Lists>[] {
  const perGroup = chunksOf(all, 1 + (groups[0]?.report.sets.length ?? 0));
  return groups
    .map((group, index) => ({ ...group, audience: perGroup[index]![0]!, counts: perGroup[index]!.slice(1) }))
    .filter(({ counts }) => counts.some((count) => count > 0));
}

function brokenDown<Lists>(
  report: Report<unknown, Lists>,
  totals: number[],
  groups: Counted<Lists>[],
): BrokenDown<Lists> {
  const breakdown = groups
    .sort(byRank)
    .map(({ kind, value, report: own, counts }) => ({ kind, value, ...listsOf(own, counts) }));
  return { ...listsOf(report, totals), breakdown };
}

type Ranked = Pick<Counted<unknown>, 'value' | 'audience'>;

/** Sorts values by their audience, largest first, and then by their text. `other` and `none` stay last. */
function byRank(first: Ranked, second: Ranked): number {
  if (first.value === null || second.value === null) {
    return Number(first.value === null) - Number(second.value === null);
  }
  return second.audience - first.audience || (first.value < second.value ? -1 : 1);
}
