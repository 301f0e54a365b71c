import type { Schemas, Segment } from '../../../client';

export type Operator = 'and' | 'or' | 'xor';

export type Selection = Schemas['Selection'];
export type TraitLeaf = Extract<Segment, { trait: string }>;
export type FunnelLeaf = Extract<Segment, { funnel: string[] }>;
export type AfterLeaf = Extract<Segment, { after: object }>;
export type SavedLeaf = Extract<Segment, { saved: string }>;
export type OnlineLeaf = Extract<Segment, { online: number }>;
export type HourLeaf = Extract<Segment, { hour: string }>;
export type Leaf = Selection | TraitLeaf | FunnelLeaf | AfterLeaf | OnlineLeaf | HourLeaf | SavedLeaf;

/** A segment in the shape that the builder edits, where any node can be negated. */
export type Condition = { isNegated: boolean; leaf: Leaf };
export type Group = { isNegated: boolean; operator: Operator; parts: Node[] };
export type Node = Condition | Group;

export const DEFAULT_FUNNEL_DAYS = 7;

/** The comparisons of a trait condition, in words. */
export const BOUNDS = { gt: 'more than', gte: 'at least', lt: 'less than', lte: 'at most' } as const;

export type Bound = keyof typeof BOUNDS;

export const boundsOf = (leaf: TraitLeaf): Bound[] =>
  (Object.keys(BOUNDS) as Bound[]).filter((bound) => leaf[bound] !== undefined);

/** The first and the last day, or period, after entry. */
export const delayOf = ({ days, periods = days }: AfterLeaf): number[] => periods ?? [0, 0];

const OPERATORS = ['and', 'or', 'xor'] as const;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const isValueList = (value: unknown): boolean =>
  Array.isArray(value) && value.every((one) => typeof one !== 'object');

/** Reads a segment from the address. Only its shape is checked here. */
export function readSegment(text: string): Segment {
  try {
    return segmentOf(nodeOf(JSON.parse(text)));
  } catch {
    throw new Error('holds no valid segment; it may have been cut short');
  }
}

export function nodeOf(segment: unknown): Node {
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
  return { isNegated: false, leaf: leafOf(segment) };
}

function leafOf(given: Record<string, unknown>): Record<string, unknown> {
  const leaf = { ...given };
  if (leaf.where !== undefined) leaf.where = withLists(leaf.where);
  if (isObject(leaf.after)) leaf.after = leafOf(leaf.after);
  if (!Object.entries(leaf).every(isLeafField)) throw new Error('Not a condition');
  return leaf;
}

/** The API also takes `where` as JSON text, and one value without a list. */
function withLists(given: unknown): unknown {
  const where: unknown = typeof given === 'string' ? JSON.parse(given) : given;
  if (!isObject(where)) return where;
  return Object.fromEntries(Object.entries(where).map(([name, values]) => [name, [values].flat()]));
}

function isLeafField([field, value]: [string, unknown]): boolean {
  if (value === undefined) return true;
  if (['in', 'days', 'periods'].includes(field)) return isValueList(value);
  if (field === 'after') return isObject(value);
  if (field === 'where') return isObject(value) && Object.values(value).every(isValueList);
  // The address holds null while the field is empty.
  if (field in BOUNDS) return typeof value === 'number' || value === null;
  if (field === 'funnel') return Array.isArray(value) && value.every((one) => typeof one === 'string');
  return (
    typeof value ===
    (['minDays', 'minStreak', 'minPeriods', 'within', 'online'].includes(field) ? 'number' : 'string')
  );
}

export function segmentOf(node: Node): Segment {
  const plain = 'parts' in node ? ({ [node.operator]: node.parts.map(segmentOf) } as Segment) : node.leaf;
  return node.isNegated ? { not: plain } : plain;
}

export const groupOf = (node: Node): Group =>
  'parts' in node ? node : { isNegated: false, operator: 'and', parts: [node] };

const leavesOf = (node: Node): Leaf[] => ('parts' in node ? node.parts.flatMap(leavesOf) : [node.leaf]);

export const leavesIn = (segment: Segment): Leaf[] => leavesOf(nodeOf(segment));

export function mapLeaves(segment: Segment, change: (leaf: Leaf) => Segment): Segment {
  if ('not' in segment) return { not: mapLeaves(segment.not, change) };
  const operator = OPERATORS.find((one) => one in segment);
  if (!operator) return change(segment as Leaf);
  const parts = (segment as Record<Operator, Segment[]>)[operator];
  return { [operator]: parts.map((part) => mapLeaves(part, change)) };
}

/** The users who are in each of the segments that are given. It nests no deeper than it must. */
export function allOf(...segments: (Segment | undefined)[]): Segment {
  const parts = segments.flatMap((segment) => (segment && 'and' in segment ? segment.and : (segment ?? [])));
  return parts.length === 1 ? parts[0]! : { and: parts };
}
