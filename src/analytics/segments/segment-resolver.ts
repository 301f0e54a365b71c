import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { InputError, quoted } from '../../errors';
import { SavedSegments } from '../../store/saved/saved.segments';
import { TraitCatalog } from '../../store/traits/trait.catalog';
import { suggestionFor } from '../warnings/suggestion';
import type { Leaf, Traits } from './leaves';
import { ResolvedSegment } from './resolved.segment';
import { SegmentParser } from './segment.parser';

export interface ResolveOptions {
  /** The day by which relative days are resolved. Default: today. */
  today?: Day;
  /** What messages call the segment. Default: `segment`. */
  field?: string;
  /** The name under which it is about to be saved, so that a circle through that name is refused. */
  savedAs?: string;
  /** Saved segments by name, in place of the stored ones. */
  definitions?: ReadonlyMap<string, unknown>;
}

/** Checks a segment as a caller wrote it, writes out the saved ones in it, and looks up its traits. */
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
    const definitions = new Map(options.definitions);
    const definitionOf = async (name: string, path: string): Promise<unknown> => {
      if (!definitions.has(name)) definitions.set(name, await this.definitionOf(name, path));
      return definitions.get(name);
    };
    const defaults = { today, event: this.settings.defaultEvent };
    const parser = new SegmentParser({ field, defaults, definitionOf, savedAs });
    const segment = await parser.parse(value);
    const readTraits = (): Promise<Traits> => this.traitsOf(parser.leaves);
    return new ResolvedSegment(segment, parser.leaves, await readTraits(), readTraits);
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
