import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { grouped, InputError, quoted } from '../../errors';
import type { Fields } from '../../operations/input-checker';
import { parseJson } from '../../operations/json-reader';
import { AGAIN, retry } from '../../retry';
import { and, ANYONE, minus, or, type UserSet, xor } from '../../sets/user-set';
import { SavedSegments, WHILE_TRAITS_GROW } from '../../store';
import { type KnownTimes, RecentTimes } from '../recent-times';
import { type Subject, suggestionFor } from '../warnings';
import { Conditions } from './conditions';
import {
  type Leaf,
  type Matches,
  OPERATORS,
  parseForm,
  parseLeaf,
  parsePresence,
  PRESENCE_FORMS,
  sizeOfLeaf,
  subjectsOfLeaf,
  usersOfLeaf,
} from './leaves';
import { SavedSegmentReference } from './segment.dto';
import { type Defaults, defaultsOf } from './selection';

/** A checked segment, with its days resolved and its saved segments written out. */
type Segment = Leaf | { and: Segment[] } | { or: Segment[] } | { xor: [Segment, Segment] } | { not: Segment };

interface ResolveOptions {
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
    private readonly conditions: Conditions,
    private readonly times: RecentTimes,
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
    const defaults = defaultsOf(this.settings, today);
    let known: Promise<KnownTimes> | undefined;
    const knownTimes = (asker: string): Promise<KnownTimes> => (known ??= this.times.known(asker));
    const parser = new SegmentParser({ field, defaults, definitionOf, knownTimes, savedAs });
    const segment = await parser.parse(value);
    const matches = await this.conditions.match(parser.leaves.filter((leaf) => 'trait' in leaf));
    return new ResolvedSegment(segment, parser.leaves, matches, this.conditions);
  }

  /** A report's `filter`, which a URL gives as JSON. */
  async resolveFilter(filter: unknown, today: Day): Promise<ResolvedSegment | undefined> {
    if (filter === undefined) return undefined;
    const segment = typeof filter === 'string' ? parseJson(filter, 'filter') : filter;
    return this.resolve(segment, { today, field: 'filter' });
  }

  private async definitionOf(name: string, path: string): Promise<unknown> {
    const definition = await this.saved.get(name);
    if (definition) return definition.segment;
    const suggestion = suggestionFor(name, await this.saved.names());
    throw new InputError(`${path} must name a saved segment, and there is no ${quoted(name)}${suggestion}`);
  }
}

interface ParserContext {
  /** What messages call the whole segment. */
  field: string;
  defaults: Defaults;
  /** The segment that is saved under a name. It refuses an unknown one, at `path`. */
  definitionOf: (name: string, path: string) => Promise<unknown>;
  /** The same for the whole segment, so that all its parts mean one moment. */
  knownTimes: (asker: string) => Promise<KnownTimes>;
  /** The name under which the whole segment is about to be saved. */
  savedAs?: string;
}

/** Checks one segment as a caller wrote it. Messages give the path, such as `segment.and[1].from`. */
class SegmentParser {
  readonly leaves: Leaf[] = [];
  private readonly size = { days: 0, attemptDays: 0, values: 0, references: 0 };
  /** The saved segments that are being written out, outermost first. */
  private readonly trail: string[];

  constructor(private readonly context: ParserContext) {
    this.trail = context.savedAs === undefined ? [] : [context.savedAs];
  }

  async parse(value: unknown, path = this.context.field, depth = 0): Promise<Segment> {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) {
      throw new InputError(
        `${path} must be a selection, or one of and, or, xor and not; not ${quoted(value)}`,
      );
    }
    const fields = value as Fields;
    const operator = Object.keys(fields).find((name) => OPERATORS.includes(name));
    if (operator !== undefined) return this.combination(operator, fields, path, depth);
    if ('saved' in fields) return this.saved(fields, path, depth);
    const timed = PRESENCE_FORMS.find((name) => name in fields);
    if (timed)
      return this.counted(parsePresence(fields, path, await this.context.knownTimes(`${path}.${timed}`)));
    return this.counted(parseLeaf(fields, path, this.context.defaults));
  }

  private async combination(operator: string, fields: Fields, path: string, depth: number): Promise<Segment> {
    const other = Object.keys(fields).find((name) => name !== operator);
    if (other !== undefined) {
      throw new InputError(`${path} must hold ${operator} alone, without ${quoted(other)}; nest them`);
    }
    if (depth === LIMITS.segmentDepth) {
      throw new InputError(`${this.context.field} is nested past the limit of ${LIMITS.segmentDepth} deep`);
    }

    const [operands, inner] = [fields[operator], `${path}.${operator}`];
    if (operator === 'not') return { not: await this.parse(operands, inner, depth + 1) };
    if (!Array.isArray(operands) || (operator === 'xor' ? operands.length !== 2 : operands.length === 0)) {
      throw new InputError(
        `${inner} must be a list of ${operator === 'xor' ? 'two' : 'one or more'} segments`,
      );
    }
    const parts: Segment[] = [];
    for (const [index, operand] of operands.entries()) {
      parts.push(await this.parse(operand, `${inner}[${index}]`, depth + 1));
    }
    if (operator === 'xor') return { xor: [parts[0]!, parts[1]!] };
    return operator === 'and' ? { and: parts } : { or: parts };
  }

  private async saved(fields: Fields, path: string, depth: number): Promise<Segment> {
    const name = parseForm(SavedSegmentReference, fields, path, ({ saved }) => saved);
    if (this.trail.includes(name)) {
      const circle = [...this.trail.slice(this.trail.indexOf(name)), name].map(quoted).join(' > ');
      throw new InputError(`${this.context.field} makes a circle of saved segments: ${circle}`);
    }
    this.check(++this.size.references, LIMITS.segmentReferences, 'references to saved segments');
    const definition = await this.context.definitionOf(name, `${path}.saved`);
    this.trail.push(name);
    const segment = await this.parse(definition, `${this.context.field}'s saved ${quoted(name)}`, depth);
    this.trail.pop();
    return segment;
  }

  private counted(leaf: Leaf): Leaf {
    const { days, attemptDays, values } = sizeOfLeaf(leaf);
    this.check(this.leaves.push(leaf), LIMITS.segmentSelections, 'selections');
    this.check((this.size.days += days), LIMITS.segmentDays, 'days in all its ranges');
    this.check(
      (this.size.attemptDays += attemptDays),
      LIMITS.attemptDays,
      "days of attempts, which are a funnel's days, times within, times its later steps; shorten the range or within",
    );
    this.check((this.size.values += values), LIMITS.segmentValues, 'values of traits');
    return leaf;
  }

  private check(size: number, limit: number, unit: string): void {
    if (size > limit)
      throw new InputError(`${this.context.field} is past the limit of ${grouped(limit)} ${unit}`);
  }
}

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
    private matches: Matches,
    private readonly conditions: Conditions,
  ) {}

  get subjects(): Subject[] {
    return this.leaves.flatMap((leaf) => subjectsOfLeaf(leaf, this.matches));
  }

  /** Asks something of the users, and again if a trait or value that the segment selects was first set meanwhile. */
  ask<Answer>(question: (selected: Selected) => Promise<Answer>): Promise<Answer> {
    return retry(WHILE_TRAITS_GROW, () => this.attempt(question));
  }

  /** One attempt of `ask`, for a caller whose own loop has further reasons to start again. */
  async attempt<Answer>(question: (selected: Selected) => Promise<Answer>): Promise<Answer | typeof AGAIN> {
    const { matches, subjects } = this;
    const answer = await question({ users: usersOfSegment(this.segment, matches), subjects });
    const unsettled = [...matches]
      .filter(([, { version }]) => version !== undefined)
      .map(([condition]) => condition);
    const latest = await this.conditions.match(unsettled);
    this.matches = new Map([...matches, ...latest]);
    return [...latest].every(([condition, { version }]) => version === matches.get(condition)!.version)
      ? answer
      : AGAIN;
  }
}

function usersOfSegment(whole: Segment, matches: Matches): UserSet {
  function usersOf(segment: Segment): UserSet {
    if ('and' in segment) return intersectionOf(segment.and);
    if ('or' in segment) return or(...segment.or.map(usersOf));
    if ('xor' in segment) return xor(usersOf(segment.xor[0]), usersOf(segment.xor[1]));
    if ('not' in segment) return intersectionOf([segment]);
    return usersOfLeaf(segment, matches);
  }

  /** "A and not B" is A minus B, which needs no pass over all history to find everyone. */
  function intersectionOf(parts: Segment[]): UserSet {
    const kept = parts.filter((part) => !('not' in part)).map(usersOf);
    const removed = parts.filter((part) => 'not' in part).map((part) => usersOf(part.not));
    return minus(kept.length > 0 ? and(...kept) : ANYONE, or(...removed));
  }

  return usersOf(whole);
}
