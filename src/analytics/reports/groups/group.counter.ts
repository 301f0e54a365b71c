import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../../config/limits';
import { grouped, InputError } from '../../../errors';
import { chunksOf, sumOf } from '../../../lists';
import { AGAIN, retry } from '../../../retry';
import { restrict } from '../../../sets/restrict';
import { byValue } from '../../../sets/trait';
import { and, type Trait, type UserSet } from '../../../sets/user-set';
import { SetReader } from '../../../store/query/set.reader';
import { WHILE_TRAITS_GROW } from '../../../store/traits/outdated';
import { TraitCatalog } from '../../../store/traits/trait.catalog';
import type { Group } from './group.dto';
import { byRank, type GroupOfUsers, groupsOf } from './groups';

export interface Breakdown {
  /** Undefined if there is no such trait, so that nobody has a value. */
  trait: Trait | undefined;
  /** How many values may get a group of their own. */
  groups: number;
  /** The users by whom values are ranked. */
  audience: UserSet;
}

export interface Counts {
  totals: number[];
  groups: (Group & { counts: number[] })[];
}

/** Counts a report's sets for each group of a trait's values. */
@Injectable()
export class GroupCounter {
  constructor(
    private readonly reader: SetReader,
    private readonly traits: TraitCatalog,
  ) {}

  count(sets: readonly UserSet[], breakdown: Breakdown, signal?: AbortSignal): Promise<Counts> {
    let { trait } = breakdown;
    return retry(WHILE_TRAITS_GROW, async () => {
      const current = { ...breakdown, trait };
      checkSize(sets.length, current);
      const shown = await this.shownValues(current, signal);
      const counts = await this.countGroups(sets, groupsOf(trait, shown), breakdown.audience, signal);
      // While there is room for more values, `other` can only hold those that nobody had when they were chosen.
      const hasOthers = counts.groups.some(({ kind }) => kind === 'other');
      if (!trait || !hasOthers || shown.length === breakdown.groups) return counts;
      trait = await this.traits.find(trait.name);
      return AGAIN;
    });
  }

  /** All groups are counted in one pass, so a user whose trait changes meanwhile is in exactly one. */
  private async countGroups(
    sets: readonly UserSet[],
    groups: readonly GroupOfUsers[],
    audience: UserSet,
    signal?: AbortSignal,
  ): Promise<Counts> {
    const perGroup = [audience, ...sets];
    const all = await this.reader.count(
      groups.flatMap(({ users }) => restrict(perGroup, users)),
      signal,
    );
    const counted = chunksOf(all, perGroup.length).map(([inAudience, ...counts], index) => ({
      ...groups[index]!,
      audience: inAudience!,
      counts,
    }));
    return {
      totals: sets.map((_, index) => sumOf(counted.map(({ counts }) => counts[index]!))),
      groups: counted.filter(({ counts }) => counts.some((count) => count > 0)).sort(byRank),
    };
  }

  private async shownValues(
    { trait, groups, audience }: Breakdown,
    signal?: AbortSignal,
  ): Promise<readonly string[]> {
    if (!trait || trait.values.length <= groups) return trait?.values ?? [];
    const counts = await this.reader.count(
      byValue(trait).flatMap((users) => [users, and(users, audience)]),
      signal,
    );
    return chunksOf(counts, 2)
      .flatMap(([holders, inAudience], index) =>
        holders === 0 ? [] : { value: trait.values[index]!, audience: inAudience! },
      )
      .sort(byRank)
      .slice(0, groups)
      .map(({ value }) => value);
  }
}

function checkSize(perGroup: number, { trait, groups }: Breakdown): void {
  const withOtherAndNone = Math.min(groups, trait?.values.length ?? 0) + 2;
  if (perGroup * withOtherAndNone <= LIMITS.reportCounts) return;
  throw new InputError(
    `groups, from and to give ${grouped(perGroup * withOtherAndNone)} counts, with other and none; ` +
      `the limit is ${grouped(LIMITS.reportCounts)}. Ask for fewer groups, or a shorter range`,
  );
}
