import type { VisitRecorder } from '../../store/days/visit.recorder';
import type { UserId } from '../../users/user-ids';
import type { NumberedVisits } from './visit.buffer';

/** Gives a file's users small numbers, so that their rows can wait in four bytes each. */
export interface Numbering {
  /** Whether the waiting rows must be recorded, and `forget` called, before more users are numbered. */
  readonly isFull: boolean;
  numberOf(id: UserId): number;
  record(all: readonly NumberedVisits[], signal: AbortSignal): Promise<void>;
  forget(): void;
  /** The offsets that these users get in an empty Redis. */
  likelyOffsetsOf(numbers: number[]): number[];
  dictionaryBytes(): number;
}

/** An integer id's number is its offset. */
export function integerNumbering(idBase: number, recorder: VisitRecorder): Numbering {
  const idsOf = (offsets: number[]): number[] =>
    idBase === 0 ? offsets : offsets.map((offset) => offset + idBase);
  return {
    isFull: false,
    numberOf: (id) => (id as number) - idBase,
    record: (all, signal) =>
      recorder.recordAll(
        all.map(({ numbers, ...day }) => ({ ...day, ids: () => idsOf(numbers()) })),
        signal,
      ),
    forget: () => undefined,
    likelyOffsetsOf: (numbers) => numbers,
    dictionaryBytes: () => 0,
  };
}
