import { and, ANYONE, minus, or, type UserSet, xor } from '../../sets/user-set';
import { type Selection, usersOfSelection } from './selection';

/** A checked segment, with its days resolved. */
export type Segment =
  Selection | { and: Segment[] } | { or: Segment[] } | { xor: [Segment, Segment] } | { not: Segment };

export function usersOfSegment(segment: Segment): UserSet {
  if ('and' in segment) return intersectionOf(segment.and);
  if ('or' in segment) return or(...segment.or.map(usersOfSegment));
  if ('xor' in segment) return xor(usersOfSegment(segment.xor[0]), usersOfSegment(segment.xor[1]));
  if ('not' in segment) return intersectionOf([segment]);
  return usersOfSelection(segment);
}

/** "A and not B" is A minus B, which needs no pass over all history to find everyone. */
function intersectionOf(parts: Segment[]): UserSet {
  const kept = parts.filter((part) => !('not' in part)).map(usersOfSegment);
  const removed = parts.filter((part) => 'not' in part).map((part) => usersOfSegment(part.not));
  return minus(kept.length > 0 ? and(...kept) : ANYONE, or(...removed));
}
