import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { InputError, quoted } from '../../errors';
import type { UserSet } from '../../sets/user-set';
import { SavedSegments } from '../../store/saved/saved.segments';
import { TraitCatalog } from '../../store/traits/trait.catalog';
import { suggestionFor } from '../warnings/suggestion';
import type { Subject } from '../warnings/warnings';
import { type Leaf, subjectsOfLeaf, type Traits, usersOfLeaf } from './leaves/leaf';
import { type Segment, usersOfSegment } from './segment';
import { SegmentParser } from './segment.parser';

export interface ResolveOptions {
  /** The day by which relative days are resolved. Default: today. */
  today?: Day;
  /** What messages call the segment. Default: `segment`. */
  field?: string;
  /** The name under which it is about to be saved, so that a circle through that name is refused. */
  savedAs?: string;
}

export interface ResolvedSegment {
  segment: Segment;
  users: UserSet;
  /** The events and traits that it names. */
  subjects: Subject[];
  /** The saved segments that it refers to, directly or through others. */
  savedNames: string[];
}

/** Checks a segment as a caller wrote it, writes out the saved ones in it, and gives its users. */
@Injectable()
export class SegmentResolver {
  constructor(
    private readonly saved: SavedSegments,
    private readonly traits: TraitCatalog,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  async resolve(value: unknown, options: ResolveOptions = {}): Promise<ResolvedSegment> {
    const { today = this.calendar.today(), field = 'segment', savedAs } = options;
    const definitions = new Map<string, unknown>();
    const definitionOf = async (name: string, path: string): Promise<unknown> => {
      if (!definitions.has(name)) definitions.set(name, await this.definitionOf(name, path));
      return definitions.get(name);
    };
    const defaults = { today, event: this.settings.defaultEvent };
    const parser = new SegmentParser({ field, defaults, definitionOf, savedAs });
    const segment = await parser.parse(value);
    const traits = await this.traitsOf(parser.leaves);
    return {
      segment,
      users: usersOfSegment(segment, (leaf) => usersOfLeaf(leaf, traits)),
      subjects: parser.leaves.flatMap((leaf) => subjectsOfLeaf(leaf, traits)),
      savedNames: [...definitions.keys()],
    };
  }

  private async definitionOf(name: string, path: string): Promise<unknown> {
    const definition = await this.saved.get(name);
    if (definition) return definition.segment;
    const suggestion = suggestionFor(name, await this.saved.names());
    throw new InputError(`${path} must name a saved segment, and there is no ${quoted(name)}${suggestion}`);
  }

  private async traitsOf(leaves: readonly Leaf[]): Promise<Traits> {
    const names = [...new Set(leaves.flatMap((leaf) => ('trait' in leaf ? leaf.trait : [])))];
    return new Map(
      await Promise.all(names.map(async (name) => [name, await this.traits.find(name)] as const)),
    );
  }
}
