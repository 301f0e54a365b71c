import { LIMITS } from '../../config/limits';
import { grouped, InputError, quoted } from '../../errors';
import type { Fields } from '../../operations/input.checker';
import { type Leaf, sizeOfLeaf } from './leaves';
import { parseForm, parseLeaf } from './leaves/leaf.parser';
import { OPERATORS, type Segment } from './segment';
import { SavedSegmentReference } from './segment-forms.dto';
import type { Defaults } from './selection';

export interface ParserContext {
  /** What messages call the whole segment. */
  field: string;
  defaults: Defaults;
  /** The segment that is saved under a name. It refuses an unknown one, at `path`. */
  definitionOf: (name: string, path: string) => Promise<unknown>;
  /** The name under which the whole segment is about to be saved. */
  savedAs?: string;
}

/** Checks one segment as a caller wrote it. Messages give the path, such as `segment.and[1].from`. */
export class SegmentParser {
  readonly leaves: Leaf[] = [];
  private readonly size = { days: 0, values: 0, references: 0 };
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
    const { days, values } = sizeOfLeaf(leaf);
    this.check(this.leaves.push(leaf), LIMITS.segmentSelections, 'selections');
    this.check((this.size.days += days), LIMITS.segmentDays, 'days in all its ranges');
    this.check((this.size.values += values), LIMITS.segmentValues, 'values of traits');
    return leaf;
  }

  private check(size: number, limit: number, unit: string): void {
    if (size > limit)
      throw new InputError(`${this.context.field} is past the limit of ${grouped(limit)} ${unit}`);
  }
}
