import type { Schemas, Segment } from '../../../client';

export type Operator = 'and' | 'or' | 'xor';

/** A segment in the shape that the builder edits, where any node can be negated. */
export type Condition = { isNegated: boolean; selection: Schemas['Selection'] };
export type Group = { isNegated: boolean; operator: Operator; parts: Node[] };
export type Node = Condition | Group;

const OPERATORS = ['and', 'or', 'xor'] as const;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Reads a segment from the address. Only its shape is checked: the service judges the rest. */
export function readSegment(text: string): Node {
  try {
    return nodeOf(JSON.parse(text));
  } catch {
    throw new Error('The address holds no valid segment. It may have been cut short.');
  }
}

function nodeOf(segment: unknown): Node {
  if (!isObject(segment)) throw new Error('Not a segment');
  const [name, ...others] = Object.keys(segment);
  if (name === 'not' && others.length === 0) {
    const inner = nodeOf(segment.not);
    return { ...inner, isNegated: !inner.isNegated };
  }
  const operator = OPERATORS.find((one) => one === name);
  if (operator && others.length === 0) {
    return { isNegated: false, operator, parts: (segment[operator] as unknown[]).map(nodeOf) };
  }
  const isPlain = ([field, value]: [string, unknown]): boolean =>
    typeof value === (field === 'minDays' ? 'number' : 'string');
  if (!Object.entries(segment).every(isPlain)) throw new Error('Not a selection');
  return { isNegated: false, selection: segment };
}

export function segmentOf(node: Node): Segment {
  const plain =
    'parts' in node ? ({ [node.operator]: node.parts.map(segmentOf) } as Segment) : node.selection;
  return node.isNegated ? { not: plain } : plain;
}

export const groupOf = (node: Node): Group =>
  'parts' in node ? node : { isNegated: false, operator: 'and', parts: [node] };

/** `xor` takes exactly two parts. */
export const withParts = (group: Group, parts: Node[]): Group => ({
  ...group,
  operator: group.operator === 'xor' && parts.length !== 2 ? 'or' : group.operator,
  parts,
});
