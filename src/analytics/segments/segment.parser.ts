import { lengthOf } from '../../calendar/day';
import { parseEventName } from '../../config/event-name';
import { LIMITS } from '../../config/limits';
import { grouped, InputError, quoted } from '../../errors';
import type { Segment } from './segment';
import { type Defaults, MATCHES, resolveSelection, type Selection, type SelectionInput } from './selection';

const OPERATORS = ['and', 'or', 'xor', 'not'];
const SELECTION_FIELDS = ['event', 'from', 'to', 'match', 'minDays'];

type Fields = Record<string, unknown>;

/** Checks a segment as a caller wrote it. Messages give the path, such as `segment.and[1].from`. */
export function parseSegment(value: unknown, defaults: Defaults): Segment {
  return new SegmentParser(defaults).segment(value, 'segment', 0);
}

class SegmentParser {
  private selections = 0;
  private days = 0;

  constructor(private readonly defaults: Defaults) {}

  segment(value: unknown, path: string, depth: number): Segment {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) {
      throw new InputError(
        `${path} must be a selection, or one of and, or, xor and not; not ${quoted(value)}`,
      );
    }
    const names = Object.keys(value);
    const operator = names.find((name) => OPERATORS.includes(name));
    if (operator === undefined) return this.selection(value as Fields, path);
    if (names.length > 1) {
      const other = names.find((name) => name !== operator);
      throw new InputError(`${path} must hold ${operator} alone, without ${quoted(other)}; nest them`);
    }
    if (depth === LIMITS.segmentDepth) {
      throw new InputError(`segment is nested past the limit of ${LIMITS.segmentDepth} deep`);
    }

    const [operands, inner] = [(value as Fields)[operator], `${path}.${operator}`];
    if (operator === 'not') return { not: this.segment(operands, inner, depth + 1) };
    if (!Array.isArray(operands) || (operator === 'xor' ? operands.length !== 2 : operands.length === 0)) {
      throw new InputError(
        `${inner} must be a list of ${operator === 'xor' ? 'two' : 'one or more'} segments`,
      );
    }
    const parts = operands.map((operand, index) => this.segment(operand, `${inner}[${index}]`, depth + 1));
    if (operator === 'xor') return { xor: [parts[0]!, parts[1]!] };
    return operator === 'and' ? { and: parts } : { or: parts };
  }

  private selection(fields: Fields, path: string): Selection {
    const unknown = Object.keys(fields).find((name) => !SELECTION_FIELDS.includes(name));
    if (unknown !== undefined) {
      const known = [...SELECTION_FIELDS, ...OPERATORS].join(', ');
      throw new InputError(`Unknown field ${quoted(unknown)} in ${path}; the fields are ${known}`);
    }
    const field = <Value>(
      name: string,
      rule: string,
      isValid: (value: unknown) => value is Value,
    ): Value | undefined => {
      const value = fields[name];
      if (value === undefined || isValid(value)) return value;
      throw new InputError(`${path}.${name} must be ${rule}, not ${quoted(value)}`);
    };
    const input = {
      event: fields.event === undefined ? undefined : parseEventName(fields.event, `${path}.event`),
      from: field('from', 'a day such as 2020-05-17', isText),
      to: field('to', 'a day such as 2020-05-17', isText),
      match: field('match', `one of ${MATCHES.join(', ')}`, isMatch),
      minDays: field('minDays', `a whole number from 1 to the limit of ${LIMITS.countedDays}`, isDayCount),
    };
    if (input.from === undefined && input.match !== 'ever') {
      throw new InputError(`${path}.from is required, unless match is "ever"`);
    }
    return this.counted(this.resolved(input, path));
  }

  private resolved(input: SelectionInput, path: string): Selection {
    try {
      return resolveSelection(input, this.defaults);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${path}.${error.message}`) : error;
    }
  }

  private counted(selection: Selection): Selection {
    this.days += selection.range ? lengthOf(selection.range) : 0;
    if (++this.selections > LIMITS.segmentSelections) {
      throw new InputError(`segment is past the limit of ${LIMITS.segmentSelections} selections`);
    }
    if (this.days > LIMITS.segmentDays) {
      throw new InputError(
        `segment is past the limit of ${grouped(LIMITS.segmentDays)} days in all its ranges`,
      );
    }
    return selection;
  }
}

const isText = (value: unknown): value is string => typeof value === 'string';

const isMatch = (value: unknown): value is (typeof MATCHES)[number] =>
  MATCHES.some((match) => match === value);

const isDayCount = (value: unknown): value is number =>
  Number.isInteger(value) && (value as number) >= 1 && (value as number) <= LIMITS.countedDays;
