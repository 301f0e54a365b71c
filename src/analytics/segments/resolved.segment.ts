import { sumOf } from '../../lists';
import { AGAIN, retry } from '../../retry';
import type { UserSet } from '../../sets/user-set';
import { WHILE_TRAITS_GROW } from '../../store/traits/outdated';
import type { Subject } from '../warnings';
import { type Leaf, subjectsOfLeaf, type Traits, unknownsOfLeaf, usersOfLeaf } from './leaves';
import { type Segment, usersOfSegment } from './segment';

/** A segment's users, and the events and traits that it names. */
export interface Selected {
  users: UserSet;
  subjects: Subject[];
}

/** A checked segment, and the numbers of the values that it names. */
export class ResolvedSegment {
  constructor(
    readonly segment: Segment,
    private readonly leaves: readonly Leaf[],
    private traits: Traits,
    private readonly readTraits: () => Promise<Traits>,
  ) {}

  get subjects(): Subject[] {
    return this.leaves.flatMap((leaf) => subjectsOfLeaf(leaf, this.traits));
  }

  /** Asks something of the users, and again if a trait or value that the segment names was first set meanwhile. */
  ask<Answer>(question: (selected: Selected) => Promise<Answer>): Promise<Answer> {
    return retry(WHILE_TRAITS_GROW, async () => {
      const { traits, subjects } = this;
      const users = usersOfSegment(this.segment, (leaf) => usersOfLeaf(leaf, traits));
      const answer = await question({ users, subjects });
      const unknowns = this.unknownsIn(traits);
      if (unknowns > 0) this.traits = await this.readTraits();
      return this.unknownsIn(this.traits) === unknowns ? answer : AGAIN;
    });
  }

  private unknownsIn(traits: Traits): number {
    return sumOf(this.leaves.map((leaf) => unknownsOfLeaf(leaf, traits)));
  }
}
