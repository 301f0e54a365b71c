import { and, ANYONE, minus, or, type UserSet, xor } from '../../sets/user-set';
import type { Leaf } from './leaves';

export const OPERATORS = ['and', 'or', 'xor', 'not'];

/** A checked segment, with its days resolved and its saved segments written out. */
export type Segment =
  Leaf | { and: Segment[] } | { or: Segment[] } | { xor: [Segment, Segment] } | { not: Segment };

export function usersOfSegment(whole: Segment, usersOfLeaf: (leaf: Leaf) => UserSet): UserSet {
  function usersOf(segment: Segment): UserSet {
    if ('and' in segment) return intersectionOf(segment.and);
    if ('or' in segment) return or(...segment.or.map(usersOf));
    if ('xor' in segment) return xor(usersOf(segment.xor[0]), usersOf(segment.xor[1]));
    if ('not' in segment) return intersectionOf([segment]);
    return usersOfLeaf(segment);
  }

  /** "A and not B" is A minus B, which needs no pass over all history to find everyone. */
  function intersectionOf(parts: Segment[]): UserSet {
    const kept = parts.filter((part) => !('not' in part)).map(usersOf);
    const removed = parts.filter((part) => 'not' in part).map((part) => usersOf(part.not));
    return minus(kept.length > 0 ? and(...kept) : ANYONE, or(...removed));
  }

  return usersOf(whole);
}
