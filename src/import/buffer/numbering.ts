import type { VisitRecorder, Visits } from '../../store/days/visit.recorder';
import { flatMapInTurns } from '../../turns';
import type { UserId } from '../../users/user-ids';
import type { NumberedVisits } from './visit.buffer';

/** Logins wait while one write is prepared. */
export const IDS_PER_WRITE = 60_000;

/** Gives a file's users small numbers, so that their rows can wait in four bytes each. */
export interface Numbering {
  /** Whether the waiting rows must be recorded, and `forget` called, before more users are numbered. */
  readonly isFull: boolean;
  numberOf(id: UserId): number;
  record(all: readonly NumberedVisits[], signal: AbortSignal): Promise<void>;
  /** Also ends the numbering's hold on anything in Redis. */
  forget(): Promise<void>;
  /** The offsets that these users get in an empty Redis. */
  likelyOffsetsOf(numbers: Uint32Array): Uint32Array;
  dictionaryBytes(): number;
}

/** An integer id's number is its offset. */
export function integerNumbering(idBase: number, recorder: VisitRecorder): Numbering {
  const visitsOf = ({ event, day, numbers }: NumberedVisits): Visits[] =>
    piecesOf(numbers, IDS_PER_WRITE).map((piece) => ({
      event,
      day,
      size: piece.length,
      ids: () => listOf(piece, (offset) => offset + idBase),
      offsets: () => piece,
    }));
  return {
    isFull: false,
    numberOf: (id) => (id as number) - idBase,
    record: async (all, signal) => recorder.recordAll(await flatMapInTurns(all, visitsOf), signal),
    forget: () => Promise.resolve(),
    likelyOffsetsOf: (numbers) => numbers,
    dictionaryBytes: () => 0,
  };
}

export function piecesOf(numbers: Uint32Array, size: number): Uint32Array[] {
  const length = Math.ceil(numbers.length / size);
  return Array.from({ length }, (_, index) => numbers.subarray(index * size, (index + 1) * size));
}

/** `Array.from`, which is several times slower. */
export function listOf<Value>(numbers: Uint32Array, valueOf: (number: number) => Value): Value[] {
  const values = new Array<Value>(numbers.length);
  for (let index = 0; index < numbers.length; index++) values[index] = valueOf(numbers[index]!);
  return values;
}
