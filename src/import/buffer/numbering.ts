import type { Settings } from '../../config/settings';
import type { VisitRecorder } from '../../store/days/visit.recorder';
import type { UserId } from '../../users/user-ids';
import { DictionaryEstimate } from '../report/dictionary.estimate';
import type { NumberedVisits } from './visit.buffer';

// Together, these keep the remembered string ids to about 120 MB.
const MAX_IDS = 2 ** 20 - 10_000;
const MAX_CHARACTERS = 50_000_000;

/** Gives a file's users small numbers, so that their rows can wait in four bytes each. */
export interface Numbering {
  /** Whether the waiting rows must be recorded, and `forget` called, before more users are numbered. */
  readonly isFull: boolean;
  numberOf(id: UserId): number;
  record(all: readonly NumberedVisits[], signal?: AbortSignal): Promise<void>;
  forget(): void;
  /** The offsets that these users get in an empty Redis. */
  likelyOffsetsOf(numbers: number[]): number[];
  dictionaryBytes(): number;
}

export function numberingFor(settings: Settings, recorder: VisitRecorder): Numbering {
  return settings.userIds === 'string'
    ? new StringNumbering(settings, recorder)
    : integerNumbering(settings, recorder);
}

/** An integer id's number is its offset. */
function integerNumbering({ idBase }: Settings, recorder: VisitRecorder): Numbering {
  const idsOf = (offsets: number[]): number[] =>
    idBase === 0 ? offsets : offsets.map((offset) => offset + idBase);
  return {
    isFull: false,
    numberOf: (id) => (id as number) - idBase,
    record: (all, signal) =>
      recorder.recordAll(
        all.map(({ event, day, numbers }) => ({ event, day, ids: () => idsOf(numbers()) })),
        signal,
      ),
    forget: () => undefined,
    likelyOffsetsOf: (numbers) => numbers,
    dictionaryBytes: () => 0,
  };
}

/** String ids are numbered in order of arrival. */
class StringNumbering implements Numbering {
  private readonly numbers = new Map<string, number>();
  private readonly estimate: DictionaryEstimate;
  private ids: string[] = [];
  private characters = 0;
  private forgotten = 0;

  constructor(
    settings: Settings,
    private readonly recorder: VisitRecorder,
  ) {
    this.estimate = new DictionaryEstimate(settings.layout);
  }

  get isFull(): boolean {
    return this.ids.length >= MAX_IDS || this.characters >= MAX_CHARACTERS;
  }

  numberOf(given: UserId): number {
    const known = this.numbers.get(given as string);
    if (known !== undefined) return known;
    // A copy, since a slice would keep its whole block of the file in memory.
    const id = Buffer.from(given as string).toString();
    this.numbers.set(id, this.ids.length);
    this.characters += id.length;
    this.estimate.add(id);
    return this.ids.push(id) - 1;
  }

  async record(all: readonly NumberedVisits[], signal?: AbortSignal): Promise<void> {
    for (const { event, day, numbers } of all) {
      await this.recorder.recordAll(
        [{ event, day, ids: () => numbers().map((number) => this.ids[number]!) }],
        signal,
      );
    }
  }

  forget(): void {
    this.numbers.clear();
    [this.ids, this.characters, this.forgotten] = [[], 0, this.estimate.users];
  }

  likelyOffsetsOf(numbers: number[]): number[] {
    const { forgotten } = this;
    // Users who come back after `forget` have a second number, and would get no second offset.
    return forgotten === 0 ? numbers : numbers.map((number) => (forgotten + number) % this.estimate.users);
  }

  dictionaryBytes(): number {
    return this.estimate.bytes();
  }
}
