import type { Day } from '../../calendar/day';
import { SHARD_BITS } from '../../users/layout';
import { groupBy } from '../../lists';

// A day is packed in pieces of a million users, which bounds the work on any one value.
// A sharded day has one piece in each shard.
export const PIECE_BITS = SHARD_BITS;
export const PIECE_BYTES = PIECE_BITS / 8;

/** About what Redis needs for a piece beside its bytes: a hash field and an index entry. */
export const PIECE_OVERHEAD_BYTES = 200;

/** Names a piece of a day, or of the summary that ends on that day. */
export interface PieceName {
  day: Day;
  /** Which million of the shard's users it holds. */
  number: number;
}

export const fieldOf = ({ day, number }: PieceName): string => `${day}:${number}`;

export function parseField(field: string): PieceName {
  const colon = field.indexOf(':');
  return { day: Number(field.slice(0, colon)), number: Number(field.slice(colon + 1)) };
}

export const pieceNumberOf = (bit: number): number => Math.floor(bit / PIECE_BITS);

/** The length of a bitmap that holds the pieces with these numbers. */
export function extentOf(numbers: readonly number[]): number {
  return numbers.reduce((count, number) => Math.max(count, number + 1), 0) * PIECE_BYTES;
}

export function numbersByDay(names: readonly PieceName[]): Map<Day, number[]> {
  const days = [...groupBy(names, ({ day }) => day)];
  return new Map(days.map(([day, own]) => [day, own.map(({ number }) => number)]));
}
