import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../../config/limits';
import { grouped, InputError } from '../../../errors';
import { chunksOf, sumOf } from '../../../lists';
import { restrict } from '../../../sets/restrict';
import { byValue } from '../../../sets/trait';
import { and, type Trait, type UserSet } from '../../../sets/user-set';
import { SetReader } from '../../../store/query/set.reader';
import type { Group } from './group.dto';
import { byRank, groupsOf } from './groups';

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
  constructor(private readonly reader: SetReader) {}

  /** All groups are counted in one pass, so a user whose trait changes meanwhile is in exactly one. */
  async count(sets: readonly UserSet[], breakdown: Breakdown, signal?: AbortSignal): Promise<Counts> {
    checkSize(sets.length, breakdown);
    const groups = groupsOf(breakdown.trait, await this.shownValues(breakdown, signal));
    const perGroup = [breakdown.audience, ...sets];
    const all = await this.reader.count(
      groups.flatMap(({ users }) => restrict(perGroup, users)),
      signal,
    );
    const counted = chunksOf(all, perGroup.length).map(([audience, ...counts], index) => ({
      ...groups[index]!,
      audience: audience!,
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
